/* The sample of a thread that ptrace holds. */
#pragma once
#include "sampler/ptrace/processor.h"
#include "sampler/ptrace/tree.h"

typedef struct {
    SampleSink *sink;
    ProcessTree *tree;
    uint64_t interval_ns; /* The mean time between rounds. */
} SampleContext;

/* `thread` has its `stat` and `schedule` from just before the stop was requested, in the round at its `round_ns`. */
void ptrace_sample(const SampleContext *context, TracedThread *thread, const StoppedState *state);
