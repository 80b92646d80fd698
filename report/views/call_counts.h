/* The counted calls of host functions, summed over profiles. Only exact counts enter the call graph. */
#pragma once
#include "report/views/call_graph.h"
#include "report/views/summary.h"

/* Why a function's count is not all of the calls that its row stands for. */
typedef enum {
    GAP_INLINED = COUNT_LACKS_INLINED,
    GAP_INCOMPLETE = COUNT_INCOMPLETE, /* The profile's own notices say why. */
    GAP_PROFILES = 4,                  /* Only some of the profiles counted it. */
    GAP_FILTER = 8,
} CountGap;

typedef struct {
    Function *function;
    const char *asked_name; /* What --count called it, or NULL. The function table owns it. */
    uint64_t calls;
    unsigned gaps;
    bool lacks_callers;
    bool may_be_inlined; /* No debug information says whether the function is inlined. */

    /* private */
    unsigned profiles, last_profile;
    bool has_hooks;
    GHashTable *callers; /* Function -> its calls */
} FunctionCount;

typedef struct {
    GPtrArray *functions; /* FunctionCount; once finished, most called first. */

    /* private */
    Pool *pool;
    GHashTable *by_function;
    GHashTable *uncounted; /* Functions that some profile has and did not count. */
    GHashTable *inlinings; /* The set of callers, each with a function that it is inlined in. */
    unsigned profiles, hooked_profiles;
    bool profile_has_hooks;
} CallCounts;

CallCounts *call_counts_create(Pool *pool);

/* These describe one profile after another. */
void call_counts_begin_profile(CallCounts *counts);
FunctionCount *call_counts_function(CallCounts *counts, Function *function, CountMethod method);
/* `caller` is NULL for the C library's start-up code, which has no row. */
void call_counts_add(FunctionCount *count, Function *caller, uint64_t calls);
void call_counts_note_inlining(CallCounts *counts, Function *inlined, Function *container);
/* After the profile's counts, for each function that it has. */
void call_counts_note_present(CallCounts *counts, Function *function);

/* Before the function table and the graph are finished. `summary` is told what is left blank, and why. */
void call_counts_finish(CallCounts *counts, CallGraph *graph, Summary *summary);
