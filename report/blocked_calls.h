/* Blocked time by system call, with the function of the program that each mostly blocks. */
#pragma once
#include "report/call_graph.h"

#define LABEL_BLOCKED "<blocked>"
#define BLOCKED_PREFIX "<blocked"

typedef struct {
    const Function *row;
    char *call;             /* NULL outside system calls, or where it is not known. */
    const Function *caller; /* May be NULL. */
    uint64_t caller_ns;
} BlockedCall;

/* BlockedCalls, longest first, from a finished graph and its rows by self time. The caller frees the array. */
GPtrArray *blocked_calls_list(const CallGraph *graph, const GPtrArray *by_self);
