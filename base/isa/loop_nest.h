/* How the loops of a control-flow graph nest. For a FlowGraph, call
 * loop_nest_create(graph->block_count, graph->edges, graph->entry).
 *
 * A depth-first search runs from the entry, and then from each block that it did not reach. A block heads a loop if an
 * edge comes back to it, and the loop has the blocks below it in the search that lead back to it. So cycles with one
 * header are one loop, and any two loops are apart or one within the other. Time is nearly linear in the edges. */
#pragma once
#include <stdbool.h>

#include "base/graph_components.h"

typedef struct {
    guint header;        /* A block. */
    guint parent, depth; /* An outermost loop has the parent 0 and the depth 1. */
    guint last_inner;    /* The loops within it, at any depth, are those after it, up to this one. */
    bool is_irreducible; /* It can be entered elsewhere than at its header. */
} NestedLoop;

typedef struct {
    NestedLoop *loops; /* Loop 0 is no loop, but the whole graph. */
    guint loop_count;  /* With loop 0. */
    guint *loop_of;    /* By block: its innermost loop. */
    /* The `reached_count` blocks that the entry leads to, in an order in which only edges to a header go back. */
    guint *order, reached_count;
} LoopNest;

/* `edges` has GraphEdges, which are searched in their order. `entry` must be one of the `blocks`. */
LoopNest *loop_nest_create(guint blocks, const GArray *edges, guint entry);
void loop_nest_destroy(LoopNest *nest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LoopNest, loop_nest_destroy)

/* Whether `block` is in `loop`, at any depth. */
static inline bool loop_nest_contains(const LoopNest *nest, guint loop, guint block)
{
    return loop <= nest->loop_of[block] && nest->loop_of[block] <= nest->loops[loop].last_inner;
}
