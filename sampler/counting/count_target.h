/* A name given to --count: where it is in each binary, and what kept it from being counted. Not thread-safe. */
#pragma once
#include "sampler/counting/function_entries.h"

typedef struct {
    const char *name;
    bool is_found; /* In any form, even one that takes no breakpoint. */
    bool is_unresolved, is_partly_inlined, has_breakpoint;
    bool has_missed_calls;
    int refusal; /* The errno of the first breakpoint that could not be set. */

    GHashTable *entries; /* Private: Binary -> FunctionEntries */
} CountTarget;

/* Borrows `name`. */
CountTarget count_target_create(const char *name);
void count_target_clear(CountTarget *target);

/* Borrowed from the target. */
const FunctionEntries *count_target_entries(CountTarget *target, const Binary *binary);

/* Whether a process that has these Mappings calls `entry`, which is one of `found`. Old versions of a symbol are often
 * wrappers of the current version, and breakpoints are few. */
bool count_target_is_called_at(CountTarget *target, const GArray *mappings, const FunctionEntries *found,
                               const FunctionEntry *entry);

/* Why a target that was found has no count, or an incomplete one; else NULL. The caller frees it. */
char *count_target_problem(const CountTarget *target);

/* What the errno of a breakpoint means to the user. The caller frees it. */
char *count_target_explain_refusal(int reason);
