/* A depth-first walk of a call tree that measures rows in one metric: functions, arcs, lines or calls from a line.
 *
 * The walk stops at each node twice, to enter and to leave it. A row's total is the value that the walk passes between
 * its outermost entry and exit, so recursion counts once and one walk serves all rows. */
#pragma once
#include "report/tree/call_tree.h"

typedef struct {
    CallNode *node;
    bool entering;
    guint depth; /* 0 for an outermost function. */
    void **row;  /* Free for the caller to set on entering a node; it is the same on leaving. */

    /* private */
    const CallTree *tree;
    guint metric;
    uint64_t passed, passed_gpu;
    uint64_t *passed_self; /* By function number. */
    GPtrArray *rows;       /* By depth. */
} CallWalk;

CallWalk call_walk_begin(const CallTree *tree, const FunctionTable *functions, guint metric);
void call_walk_clear(CallWalk *walk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CallWalk, call_walk_clear)

/* Goes to the next stop; false after the last. */
bool call_walk_step(CallWalk *walk);

/* Call it at both stops of each node that belongs to a row. `nesting` is the row's own counter, which starts at 0.
 * The self cost is that of the node's function, within the row's paths. */
static inline void call_walk_measure(const CallWalk *walk, unsigned *nesting, Cost *cost)
{
    if (walk->entering ? (*nesting)++ > 0 : --*nesting > 0)
        return;
    uint64_t sign = walk->entering ? -1 : 1;
    cost->self += sign * walk->passed_self[walk->node->function->number];
    cost->total += sign * walk->passed;
    cost->gpu += sign * walk->passed_gpu;
}

/* Each function's cost in one metric, by its number. The caller frees them. */
Cost *call_walk_function_costs(const CallTree *tree, const FunctionTable *functions, guint metric);
