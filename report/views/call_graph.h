/* The view by function: each function's costs, and the arcs between them. An arc's costs are measured on the paths
 * through it, not shared out. */
#pragma once
#include "report/tree/call_tree.h"

typedef struct {
    Function *caller, *callee;
    uint64_t calls;   /* Exact, or 0 if not counted. */
    unsigned nesting; /* private */
    Cost cost[];      /* By metric. `self` is the callee's own part. */
} Arc;

typedef struct CallGraph CallGraph;

/* After the last profile. It gives every function of the table its costs, in each of `metrics` metrics. */
CallGraph *call_graph_create(Pool *pool, const CallTree *tree, const FunctionTable *functions, guint metrics);

/* These enter functions in the graph. */

/* The functions of a tree, with their operations as calls, and arcs that have costs in the first `metrics` metrics. */
void call_graph_add_paths(CallGraph *graph, const CallTree *tree, guint metrics);
/* Calls with no path: of `callee` in all, and of one arc. */
void call_graph_add_calls(Function *callee, uint64_t calls);
void call_graph_add_arc(CallGraph *graph, Function *caller, Function *callee, uint64_t calls);

/* Once the functions have their final names: sorts their arcs, costliest first. */
void call_graph_finish(const CallGraph *graph);
