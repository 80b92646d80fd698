/* A function's basic blocks, and how its loops nest. */
#pragma once
#include "gpu/ptx/code.h"

enum { FLOW_MAX_LOOP_DEPTH = 30, NO_BLOCK = UINT32_MAX };

typedef struct {
    uint32_t first, end;             /* Instructions. */
    uint32_t first_edge, edge_count; /* If its last instruction may fall through, that edge is the last. */
    uint32_t loop;                   /* The innermost. */
    uint32_t next_member;
    bool is_doomed; /* It leads only to a trap or a failed assertion. */
} Block;

/* Loop 0 is the whole function. The members of a loop, after its header, are its own blocks and the headers of the
 * loops just inside it, listed so that every edge among them, but those to its header, goes forward. */
typedef struct {
    uint32_t header, first_member, parent;
    GArray *written; /* private */
} Loop;

typedef struct {
    const PtxFunction *function;
    Block *blocks; /* The first and the last are empty: the way in, and where every return goes. */
    uint32_t block_count;
    GArray *edges, *loops;
    bool is_tangled; /* A loop has several entrances or is too deep. No loop is listed, and edges may go back. */
    uint32_t *last_listed_in; /* private: by register, a loop */
} Flow;

Flow *flow_create(const PtxModule *module, const PtxFunction *function);
void flow_destroy(Flow *flow);

/* The registers that are written within the loop of that number, borrowed. */
const GArray *flow_written_in(Flow *flow, uint32_t number);

/* Fills in the loops and members of a flow that has its blocks and edges. */
void flow_find_loops(Flow *flow);

static inline Loop *flow_loop(const Flow *flow, uint32_t loop)
{
    return &g_array_index(flow->loops, Loop, loop);
}

static inline uint32_t flow_edge(const Flow *flow, const Block *block, uint32_t position)
{
    return g_array_index(flow->edges, uint32_t, block->first_edge + position);
}

/* The loop of which `block` is a member, other than as its header. */
static inline uint32_t flow_owner(const Flow *flow, uint32_t block)
{
    const Loop *loop = flow_loop(flow, flow->blocks[block].loop);
    return loop->header == block ? loop->parent : flow->blocks[block].loop;
}

static inline bool ends_block(const Instruction *instruction)
{
    return instruction->opcode->action >= DO_BRANCH;
}
