/* The kinds of host sampler, and the traits of each that a report must know to judge its samples. */
#pragma once
#include <stdbool.h>

typedef enum {
    SAMPLER_NONE,
    SAMPLER_PERF,
    SAMPLER_TIMER,
    SAMPLER_PTRACE,
    SAMPLER_GMON, /* Only in memory, for a profile that is made from gprof's files. */
    SAMPLER_KINDS
} SamplerKind;

typedef enum {
    /* The profile has a row for every thread and process, sampled or not. */
    SAMPLER_SEES_EVERY_THREAD = 1 << 0,
    /* A thread's periods count from its start, so brief threads are all sampled at the same ages. */
    SAMPLER_FOLLOWS_THREAD_AGE = 1 << 1,
    /* It unwinds a copy of the top of the stack, so deep callers can be cut. */
    SAMPLER_COPIES_STACK = 1 << 2,
    /* The time that the sampler misses is not a random sample: all of it may be one function's. */
    SAMPLER_MISSES_UNEVENLY = 1 << 3,
    /* It may sample more slowly than -F asks, so a higher -F need not give more samples. */
    SAMPLER_LIMITS_RATE = 1 << 4,
    /* It tells which system call a thread runs in, with no right to sample the kernel. */
    SAMPLER_NAMES_SYSTEM_CALLS = 1 << 5,
    /* It stops a thread for each sample, and so misses the code that follows a system call. */
    SAMPLER_STOPS_THREADS = 1 << 6,
} SamplerTrait;

/* As in `run.sampler`, in JSON and on the command line. NULL for SAMPLER_NONE. */
extern const char *const SAMPLER_NAMES[SAMPLER_KINDS];

bool sampler_kind_has(SamplerKind kind, SamplerTrait trait);
