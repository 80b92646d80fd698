/* An edge to a block that a depth-first search has not yet left closes a loop. Loops are gathered from the inside out,
 * each shrinking to its header, so that every edge is looked at once. */
#include "gpu/ptx/flow.h"

typedef struct {
    uint32_t entered, left; /* When the search came and went, from 1; 0 if it cannot be reached. */
    uint32_t edges_seen;
    uint32_t first_way_in; /* In `ways_in`, from 1. */
    uint32_t shrunk_to;
} Node;

typedef struct {
    uint32_t from, next;
} WayIn;

typedef struct {
    Flow *flow;
    Node *nodes;
    GArray *ways_in, *stack;
    GArray *order; /* Blocks in post-order, so an inner header comes before an outer one. */
} Search;

static uint32_t pop(GArray *stack)
{
    uint32_t top = g_array_index(stack, uint32_t, stack->len - 1);
    g_array_set_size(stack, stack->len - 1);
    return top;
}

static void search_depth_first(Search *search)
{
    uint32_t time = 0, start = 0;
    search->nodes[start].entered = ++time;
    g_array_append_val(search->stack, start);
    while (search->stack->len > 0) {
        uint32_t number = g_array_index(search->stack, uint32_t, search->stack->len - 1);
        const Block *block = &search->flow->blocks[number];
        Node *node = &search->nodes[number];
        if (node->edges_seen == block->edge_count) {
            node->left = ++time;
            node->shrunk_to = pop(search->stack);
            g_array_append_val(search->order, number);
            continue;
        }
        uint32_t target = flow_edge(search->flow, block, node->edges_seen++);
        WayIn way = {number, search->nodes[target].first_way_in};
        search->nodes[target].first_way_in = g_array_append_val(search->ways_in, way)->len;
        if (!search->nodes[target].entered) {
            search->nodes[target].entered = ++time;
            g_array_append_val(search->stack, target);
        }
    }
}

static bool is_below(const Search *search, uint32_t block, uint32_t ancestor)
{
    const Node *node = &search->nodes[block], *above = &search->nodes[ancestor];
    return above->entered <= node->entered && node->left <= above->left;
}

static uint32_t outermost(const Search *search, uint32_t block)
{
    Node *nodes = search->nodes;
    while (nodes[block].shrunk_to != block)
        block = nodes[block].shrunk_to = nodes[nodes[block].shrunk_to].shrunk_to;
    return block;
}

static void push_ways_in(Search *search, uint32_t block, bool only_from_below)
{
    for (uint32_t next = search->nodes[block].first_way_in; next;) {
        WayIn way = g_array_index(search->ways_in, WayIn, next - 1);
        if (!only_from_below || is_below(search, way.from, block))
            g_array_append_val(search->stack, way.from);
        next = way.next;
    }
}

/* False if the loop can be entered elsewhere than at `header`. */
static bool gather_loop(Search *search, uint32_t header)
{
    Flow *flow = search->flow;
    push_ways_in(search, header, true);
    if (search->stack->len == 0)
        return true;
    Loop loop = {.header = header, .first_member = NO_BLOCK};
    uint32_t number = flow->blocks[header].loop = g_array_append_val(flow->loops, loop)->len - 1;
    while (search->stack->len > 0) {
        uint32_t member = outermost(search, pop(search->stack));
        if (member == header)
            continue;
        if (!is_below(search, member, header))
            return false;
        search->nodes[member].shrunk_to = header;
        Block *block = &flow->blocks[member];
        *(block->loop ? &flow_loop(flow, block->loop)->parent : &block->loop) = number;
        push_ways_in(search, member, false);
    }
    return true;
}

static bool measure_depths(Flow *flow)
{
    for (guint i = flow->loops->len - 1; i > 0; i--) {
        Loop *loop = flow_loop(flow, i);
        loop->depth = flow_loop(flow, loop->parent)->depth + 1;
        if (loop->depth > FLOW_MAX_LOOP_DEPTH)
            return false;
    }
    return true;
}

void flow_find_loops(Flow *flow)
{
    g_autofree Node *nodes = g_new0(Node, flow->block_count);
    g_autoptr(GArray) ways_in = g_array_new(FALSE, FALSE, sizeof(WayIn));
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    Search search = {flow, nodes, ways_in, stack, order};
    search_depth_first(&search);

    Loop whole = {.first_member = NO_BLOCK};
    g_array_append_val(flow->loops, whole);
    for (guint i = 0; i < order->len && !flow->is_tangled; i++)
        flow->is_tangled = !gather_loop(&search, g_array_index(order, uint32_t, i));
    flow->is_tangled = flow->is_tangled || !measure_depths(flow);
    if (flow->is_tangled) {
        g_array_set_size(flow->loops, 1);
        for (uint32_t i = 0; i < flow->block_count; i++)
            flow->blocks[i].loop = 0;
    }
    for (guint i = 0; i < order->len; i++) {
        uint32_t block = g_array_index(order, uint32_t, i);
        if (block == 0 || block == flow->block_count - 1)
            continue;
        Loop *owner = flow_loop(flow, flow_owner(flow, block));
        flow->blocks[block].next_member = owner->first_member;
        owner->first_member = block;
    }
}
