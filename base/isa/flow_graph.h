/* A function's instructions, its basic blocks and the edges between them, from its machine code. Any bytes may be
 * given. Time and memory grow with the size of the code, and nothing recurses. */
#pragma once
#include "base/graph_components.h"
#include "base/isa/flow_code.h"

#define FLOW_NONE G_MAXUINT

/* A call does not end a block, unless it never returns. Padding that nothing runs is a block with no edges. */
typedef struct {
    guint first, end; /* Instructions; there is at least one. */
    guint first_successor, successor_count;
    guint first_predecessor, predecessor_count;
} FlowBlock;

typedef struct {
    FlowInstruction *instructions; /* By address. */
    FlowBlock *blocks;             /* By address. */
    guint instruction_count, block_count;
    guint entry; /* A block. */
    /* Edges are lacking or guessed. Some bytes are no instruction, or the tables are too long, or a block that nothing
     * leads to is taken to follow the last indirect jump before it that has no known table. Any other such jump leaves
     * the function. */
    bool is_incomplete;
    GArray *edges;       /* GraphEdges between blocks, each once, in the order of `from`. */
    guint *predecessors; /* private */
} FlowGraph;

/* NULL if the first part is empty, the parts overlap or the machine is unknown. The graph borrows the parts' bytes. */
FlowGraph *flow_graph_create(const FlowCode *code);
void flow_graph_destroy(FlowGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FlowGraph, flow_graph_destroy)

/* The instruction that has a byte at `address`, or FLOW_NONE. */
guint flow_graph_find(const FlowGraph *graph, uint64_t address);

static inline guint flow_successor(const FlowGraph *graph, const FlowBlock *block, guint position)
{
    return g_array_index(graph->edges, GraphEdge, block->first_successor + position).to;
}

static inline guint flow_predecessor(const FlowGraph *graph, const FlowBlock *block, guint position)
{
    return graph->predecessors[block->first_predecessor + position];
}
