/* Time by system call, blocked and on the CPU, with the function of the program that has most of each call's. */
#pragma once
#include "report/tree/call_graph.h"

typedef struct {
    char *call; /* NULL outside system calls, or where it is not known. */
    uint64_t blocked_ns, cpu_ns;
    const Function *caller; /* May be NULL. */
    uint64_t caller_ns;
} SystemCallTime;

/* The CPU time in system calls, which the call graph has only as <kernel>. */
typedef GHashTable KernelTimes;

KernelTimes *kernel_times_create(void);
void kernel_times_destroy(KernelTimes *times);

/* `stack` ends in a system call, and its `ns` were charged to `node`. */
void kernel_times_add(KernelTimes *times, const Profile *profile, ProfileId stack, const CallNode *node, uint64_t ns);

/* SystemCallTimes, longest first, from a finished graph and its `functions`; of blocked time alone if `kernel` is NULL.
 * The caller frees the array. */
GPtrArray *system_calls_list(const CallGraph *graph, const GPtrArray *functions, KernelTimes *kernel);
