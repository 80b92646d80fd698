/* Call counts of named functions, from hardware breakpoints in each armed process. The kernel's counter gives the
 * total, and a ring of hits gives the callers. Not thread-safe. */
#pragma once
#include "sampler/counting/count_target.h"
#include "sampler/sink/sample_sink.h"

typedef struct BreakpointCounts BreakpointCounts;

/* Borrows the NULL-ended `names`. Returns NULL, after a notice, if there are no breakpoints to be had. `epoll_fd` is
 * made readable when hits pile up. */
BreakpointCounts *breakpoint_counts_create(SamplerOutput output, char *const *names, int epoll_fd);
void breakpoint_counts_destroy(BreakpointCounts *counts);

/* A LoadHandler, whose context is the counts: sets breakpoints in what the process has now. */
uint64_t breakpoint_counts_arm(void *context, uint32_t pid, uint64_t token);

/* Nothing is counted before this call. */
void breakpoint_counts_start(BreakpointCounts *counts);

void breakpoint_counts_collect(BreakpointCounts *counts);

/* Adds the last counts and the notices. `unseen` is the set of Binaries that ran in processes that were never armed. */
void breakpoint_counts_finish(BreakpointCounts *counts, GHashTable *unseen);

/* The CountTargets. */
const GArray *breakpoint_counts_targets(const BreakpointCounts *counts);

/* The set of the names of all functions that were there to be counted. The caller frees it. */
GHashTable *breakpoint_counts_known_names(const BreakpointCounts *counts);
