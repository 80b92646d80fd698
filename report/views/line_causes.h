/* Finds the lines that cause a profile's cost: the user's own, each with the library code that it calls. */
#pragma once
#include "report/views/lines.h"

/* Sets `is_own` and `caused` in the rows of `lines`, which were made from `tree` and include the kernels'. `all_own`
 * says that the tree has been cut down to the user's code already. */
void lines_find_causes(Lines *lines, const CallTree *tree, bool all_own);

/* What some lines cause. Listings come in the order of this: the user's first, and each kind by its cost. */
typedef struct {
    bool is_own;
    uint64_t cost;
} Cause;

void cause_add(Cause *cause, const Line *row);
int cause_compare(Cause left, Cause right);
