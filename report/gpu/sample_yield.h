/* Sample yield: how many PC samples a kernel's time calls for, and how many of them are missing.
 *
 * Each multiprocessor that holds a warp gives one sample a period. The true clock is not known, nor how evenly the
 * blocks end, so samples count as missing only past what a slow clock, brief launches, overlap and chance can explain.
 * Even then they may never have been due, as when one block outlasts the rest. What CUPTI counts as lost is missing
 * too. */
#pragma once
#include <stdbool.h>

#include "profile/profile.h"

/* Of one kernel. It adds up over processes and profiles. */
typedef struct {
    uint64_t received;
    double expected; /* At the nominal clock, on the multiprocessors that its grids can occupy. */
    double missing;  /* 0 unless there are clearly too few, or CUPTI counted losses. */
    bool unknown;    /* The period or the clock was not recorded, so more may be expected and missing. */
} SampleYield;

void sample_yield_add(SampleYield *sum, const SampleYield *more);

/* Received over expected; NAN if it is not known, or is more than any clock gives. */
double sample_yield(const SampleYield *yield);

/* What a count of samples is divided by, to give its share of the kernel. */
double sample_yield_whole(const SampleYield *yield);

/* The part of the kernel that has no samples, from 0 to 1. */
double sample_yield_missing_share(const SampleYield *yield);

/* The most samples that can have been due, which a conclusion must hold against. It means nothing if `unknown`. */
double sample_yield_most(const SampleYield *yield);

/* Whether so few samples came that they say nothing of where or why the kernel spends its time. */
bool sample_yield_is_scant(const SampleYield *yield);

/* Such as "35%", "at most 0.8%" or "not known". The caller frees it. */
char *sample_yield_text(const SampleYield *yield);

/* A kernel's samples, its yield and what that means for its shares; NULL if it was not sampled. The caller frees it. */
char *sample_yield_line(const SampleYield *yield);

/* By task row, of the processes that are kept. The caller frees it. */
SampleYield *sample_yields_of(const Profile *profile, const bool *kept_processes);

/* Whether CUPTI says that it lost more than a few samples. */
bool sampling_has_losses(const PcSamplingRow *sampling);
