/* Time by system call, blocked and on the CPU, with the function of the program that has most of each call's. */
#pragma once
#include "report/code/lock_code.h"
#include "report/tree/call_tree.h"

typedef struct {
    const Function *function;
    uint64_t ns;
} Waiter;

/* Locks of one kind that have no name count as one. */
typedef struct {
    Lock lock;
    uint64_t ns;
    GPtrArray *waiters; /* Longest first. */
} LockTime;

typedef struct {
    const char *call; /* NULL outside system calls, or where it is not known. */
    uint64_t blocked_ns, cpu_ns;
    const Function *caller; /* May be NULL. */
    uint64_t caller_ns;
    GPtrArray *locks; /* LockTimes, longest first: what futex is known to have waited for. */
} SystemCallTime;

/* SystemCallTimes, longest first, once the functions have their indexes. `time` is the index of the time metric. A NULL
 * `tree` gives an empty list. */
GPtrArray *system_calls_list(Pool *pool, const CallTree *tree, guint time, bool with_cpu_time);
