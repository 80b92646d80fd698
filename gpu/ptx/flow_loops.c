#include "base/isa/loop_nest.h"
#include "gpu/ptx/flow.h"

static LoopNest *find_nest(const Flow *flow)
{
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(GraphEdge));
    for (uint32_t from = 0; from < flow->block_count; from++) {
        for (uint32_t i = 0; i < flow->blocks[from].edge_count; i++) {
            GraphEdge edge = {from, flow_edge(flow, &flow->blocks[from], i)};
            g_array_append_val(edges, edge);
        }
    }
    return loop_nest_create(flow->block_count, edges, 0);
}

void flow_find_loops(Flow *flow)
{
    g_autoptr(LoopNest) nest = find_nest(flow);
    for (guint i = 0; i < nest->reached_count; i++) {
        const NestedLoop *loop = &nest->loops[nest->loop_of[nest->order[i]]];
        flow->is_tangled |= loop->is_irreducible || loop->depth > FLOW_MAX_LOOP_DEPTH;
    }
    for (guint i = 0; i < (flow->is_tangled ? 1 : nest->loop_count); i++) {
        Loop loop = {.header = nest->loops[i].header, .first_member = NO_BLOCK, .parent = nest->loops[i].parent};
        g_array_append_val(flow->loops, loop);
    }
    for (guint i = nest->reached_count; i-- > 0;) {
        uint32_t block = nest->order[i];
        flow->blocks[block].loop = flow->is_tangled ? 0 : nest->loop_of[block];
        if (block == 0 || block == flow->block_count - 1)
            continue;
        Loop *owner = flow_loop(flow, flow_owner(flow, block));
        flow->blocks[block].next_member = owner->first_member;
        owner->first_member = block;
    }
}
