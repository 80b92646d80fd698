/* The budget of stack rows, of which a recursion could otherwise add hundreds with every sample. Not thread-safe.
 *
 * Past a budget of rows, recursions are folded, which changes no time. Recursions among many functions stay too varied
 * even so. Past a second budget, samples that would need new rows for a recursion are thinned: one of several stands
 * for them all. Passing either budget gives a notice. */
#pragma once
#include "profile/builder.h"
#include "sampler/sink/recursion.h"

enum { FOLD_FROM_ROWS = 200000, THIN_FROM_ROWS = 500000, ROWS_PER_HALVING = 50000 };

typedef struct StackBudget StackBudget;

StackBudget *stack_budget_create(ProfileBuilder *builder);

/* Adds the samples that thinning has chosen but not yet added. */
void stack_budget_destroy(StackBudget *budget);

/* `path` holds PathFrames, outermost first. */
ProfileId stack_budget_intern(StackBudget *budget, const GArray *path);
void stack_budget_add_sample(StackBudget *budget, SampleRow row, const GArray *path);
