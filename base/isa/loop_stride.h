/* How an innermost loop goes through memory, in the terms of its source: with unrolling and vectors undone. */
#pragma once
#include "base/isa/loop_trial.h"

/* 0 and false stand for what is not known. */
typedef struct {
    /* The farthest that any access goes from one element to its next. An access whose step is not known, as through a
     * list or an array of indexes, may go farther, so a stride of under a cache line is then not known either. */
    uint64_t bytes;
    uint64_t turns_left; /* Until the loop's count ends it. */
    bool is_sparse;      /* An access with that stride uses no more than a quarter of each cache line. */
    /* It is straight scalar floating-point code on adjacent elements, and no turn needs another's result, except that
     * it may add to sums. */
    bool could_be_vectorised, has_sums;
} LoopStride;

/* `moment` is as for loop_trial_run. */
LoopStride loop_stride(const LoopBody *body, const LoopMoment *moment);
