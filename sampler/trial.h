/* Real trials of the samplers, to find out which of them work for this user on this machine. */
#pragma once
#include "sampler/sampler.h"

/* Samples a busy shell, from a child process. NULL once that gives a sample; else why not, for the caller to free. */
char *sampler_trial_take_sample(SamplerKind kind);

/* Opens and closes a clock event on `pid`. Returns 0, or an errno. */
int sampler_trial_open_perf_event(pid_t pid, bool with_kernel);

/* Starts perf_event as a recording would. False if that fails; else sets the size of a ring, or 0 if /proc hides it. */
bool sampler_trial_map_rings(SampleTarget target, uint64_t *ring_kb, GError **error);
