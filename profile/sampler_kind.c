#include "profile/sampler_kind.h"

const char *const SAMPLER_NAMES[SAMPLER_KINDS] = {
    [SAMPLER_PERF] = "perf",
    [SAMPLER_TIMER] = "timer",
    [SAMPLER_PTRACE] = "ptrace",
    [SAMPLER_GMON] = "gmon",
};

static const unsigned TRAITS[SAMPLER_KINDS] = {
    [SAMPLER_PERF] = SAMPLER_SEES_EVERY_THREAD | SAMPLER_FOLLOWS_THREAD_AGE | SAMPLER_COPIES_STACK,
    [SAMPLER_TIMER] = SAMPLER_MISSES_UNEVENLY | SAMPLER_LIMITS_RATE | SAMPLER_NAMES_SYSTEM_CALLS,
    [SAMPLER_PTRACE] =
        SAMPLER_MISSES_UNEVENLY | SAMPLER_LIMITS_RATE | SAMPLER_NAMES_SYSTEM_CALLS | SAMPLER_STOPS_THREADS,
};

bool sampler_kind_has(SamplerKind kind, SamplerTrait trait)
{
    return TRAITS[kind] & trait;
}
