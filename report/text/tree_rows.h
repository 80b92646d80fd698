/* The rows of a tree of callees or callers, in the metric that is shown. A function that calls itself is one row. */
#pragma once
#include "report/text/choices.h"

typedef struct {
    const Function *function; /* NULL if the row sums `count` siblings that are below the cutoff. */
    uint64_t value, self;
    guint depth, count;
    bool recursive;
    bool skips_callers; /* In a pruned tree: its parent row calls it through functions that are left out. */
} TreeRow;

/* TreeRows, depth first, with the costliest sibling first. The roots are the functions that `part` names, if any. */
GArray *tree_rows(const Analysis *analysis, const CallTree *calls, const PartChoice *part, bool upwards,
                  double cutoff_percent);

/* The few rows of the top-down tree that fit the short report: where the time is, and where its paths fork. */
GArray *pruned_tree_rows(const Analysis *analysis);
