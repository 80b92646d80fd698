#include "base/isa/flow_graph.h"

#include <stdlib.h>

enum {
    IS_TARGET = 1,    /* Of a jump, or the function's entry. */
    FALLS_ON = 2,     /* Control may pass to the next instruction. */
    GOES_UNKNOWN = 4, /* An indirect jump with no table. */
    IS_UNUSED = 8,    /* Padding that nothing runs. */
};

typedef struct {
    const FlowCode *code;
    FlowGraph *graph;
    uint8_t *marks; /* By instruction. */
    GArray *jumps;  /* GraphEdges between instructions. */
} Builder;

static int compare_parts(const void *left, const void *right)
{
    const CodePart *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static void decode_part(FlowGraph *graph, Machine machine, const CodePart *part, GArray *instructions)
{
    for (size_t at = 0; at < part->size;) {
        FlowInstruction next = {.address = part->address + at, .bytes = part->bytes + at};
        if (!isa_decode(machine, next.bytes, part->size - at, &next.decoded)) {
            next.decoded = (IsaInstruction){.flow = FLOW_TRAP, .length = 1};
            graph->is_incomplete = true;
        }
        at += next.decoded.length;
        g_array_append_val(instructions, next);
    }
}

static bool decode_parts(FlowGraph *graph, const FlowCode *code)
{
    g_autofree CodePart *parts = g_memdup2(code->parts, code->part_count * sizeof *parts);
    g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(FlowInstruction));
    qsort(parts, code->part_count, sizeof *parts, compare_parts);
    for (guint i = 0; i < code->part_count; i++) {
        uint64_t next = i + 1 < code->part_count ? parts[i + 1].address : UINT64_MAX;
        if (parts[i].size > next - parts[i].address)
            return false;
        decode_part(graph, code->machine, &parts[i], instructions);
    }
    graph->instruction_count = instructions->len;
    graph->instructions = g_array_steal(instructions, NULL);
    return true;
}

guint flow_graph_find(const FlowGraph *graph, uint64_t address)
{
    guint low = 0;
    for (guint high = graph->instruction_count; high - low > 1;) {
        guint middle = low + (high - low) / 2;
        *(graph->instructions[middle].address <= address ? &low : &high) = middle;
    }
    return address - graph->instructions[low].address < graph->instructions[low].decoded.length ? low : FLOW_NONE;
}

static void add_jump(Builder *builder, guint from, guint to)
{
    GraphEdge jump = {from, to};
    g_array_append_val(builder->jumps, jump);
}

static void find_jumps(Builder *builder)
{
    FlowGraph *graph = builder->graph;
    for (guint i = 0; i < graph->instruction_count; i++) {
        const FlowInstruction *at = &graph->instructions[i];
        Flow flow = at->decoded.flow;
        if ((flow == FLOW_NEXT || flow == FLOW_BRANCH || isa_is_call(&at->decoded)) &&
            i + 1 < graph->instruction_count && at[1].address == at->address + at->decoded.length)
            builder->marks[i] |= FALLS_ON;
        if (flow == FLOW_INDIRECT_JUMP) {
            builder->marks[i] |= GOES_UNKNOWN;
            graph->is_incomplete = true;
        } else if (isa_is_direct_jump(&at->decoded)) {
            uint64_t target = isa_target(&at->decoded, at->address);
            guint to = flow_graph_find(graph, target);
            if (to == FLOW_NONE)
                continue;
            graph->is_incomplete |= graph->instructions[to].address != target;
            add_jump(builder, i, to);
        }
    }
    for (guint i = 0; i < builder->jumps->len; i++)
        builder->marks[g_array_index(builder->jumps, GraphEdge, i).to] |= IS_TARGET;
}

static bool is_untargeted_padding(const Builder *builder, guint i)
{
    return builder->graph->instructions[i].decoded.purpose == PURPOSE_PADDING && !(builder->marks[i] & IS_TARGET);
}

static void end_at_final_calls(Builder *builder)
{
    const FlowCode *code = builder->code;
    for (guint i = 0; code->never_returns && i < builder->graph->instruction_count; i++) {
        const FlowInstruction *call = &builder->graph->instructions[i];
        if (!isa_is_call(&call->decoded) || !(builder->marks[i] & FALLS_ON))
            continue;
        guint next = i + 1;
        while (builder->marks[next] & FALLS_ON && is_untargeted_padding(builder, next))
            next++;
        if (builder->marks[next] & IS_TARGET && code->never_returns(code->context, call->address))
            builder->marks[i] &= ~FALLS_ON;
    }
}

/* Padding after a jump would otherwise pass for a way into the code that it aligns. */
static void mark_unused_padding(Builder *builder)
{
    for (guint i = 1; i < builder->graph->instruction_count; i++)
        if (!(builder->marks[i - 1] & FALLS_ON) && is_untargeted_padding(builder, i))
            builder->marks[i] = IS_UNUSED;
}

static bool begins_block(const Builder *builder, guint i)
{
    const uint8_t *marks = builder->marks;
    if (i == 0 || marks[i] & IS_TARGET)
        return true;
    if (marks[i - 1] & marks[i] & IS_UNUSED)
        return false;
    return !(marks[i - 1] & FALLS_ON) || builder->graph->instructions[i - 1].decoded.flow == FLOW_BRANCH;
}

static void divide_into_blocks(Builder *builder)
{
    FlowGraph *graph = builder->graph;
    for (guint i = 0; i < graph->instruction_count; i++) {
        graph->block_count += begins_block(builder, i);
        graph->instructions[i].block = graph->block_count - 1;
    }
    graph->blocks = g_new0(FlowBlock, graph->block_count);
    for (guint i = 0; i < graph->instruction_count; i++) {
        FlowBlock *block = &graph->blocks[graph->instructions[i].block];
        block->first = block->end ? block->first : i;
        block->end = i + 1;
    }
}

/* Makes a jump of each way into a block that is not one yet. */
static void add_other_ways_in(Builder *builder)
{
    const FlowGraph *graph = builder->graph;
    guint unknown_jump = FLOW_NONE;
    for (guint i = 1; i < graph->block_count; i++) {
        guint first = graph->blocks[i].first;
        if (builder->marks[first - 1] & GOES_UNKNOWN)
            unknown_jump = first - 1;
        if (builder->marks[first - 1] & FALLS_ON)
            add_jump(builder, first - 1, first);
        else if (unknown_jump != FLOW_NONE && !(builder->marks[first] & (IS_TARGET | IS_UNUSED)))
            add_jump(builder, unknown_jump, first);
    }
}

static int compare_edges(const void *left, const void *right)
{
    const GraphEdge *a = left, *b = right;
    return a->from != b->from ? (a->from > b->from) - (a->from < b->from) : (a->to > b->to) - (a->to < b->to);
}

static void link_successors(FlowGraph *graph, GArray *jumps)
{
    g_array_sort(jumps, compare_edges);
    for (guint i = 0; i < jumps->len; i++) {
        const GraphEdge *jump = &g_array_index(jumps, GraphEdge, i);
        if (i > 0 && compare_edges(jump - 1, jump) == 0)
            continue;
        GraphEdge edge = {graph->instructions[jump->from].block, graph->instructions[jump->to].block};
        if (graph->blocks[edge.from].successor_count++ == 0)
            graph->blocks[edge.from].first_successor = graph->edges->len;
        graph->blocks[edge.to].predecessor_count++;
        g_array_append_val(graph->edges, edge);
    }
}

static void link_predecessors(FlowGraph *graph)
{
    graph->predecessors = g_new(guint, graph->edges->len);
    for (guint i = 0, end = 0; i < graph->block_count; i++)
        graph->blocks[i].first_predecessor = end += graph->blocks[i].predecessor_count;
    for (guint i = graph->edges->len; i-- > 0;) {
        GraphEdge edge = g_array_index(graph->edges, GraphEdge, i);
        graph->predecessors[--graph->blocks[edge.to].first_predecessor] = edge.from;
    }
}

FlowGraph *flow_graph_create(const FlowCode *code)
{
    g_autoptr(FlowGraph) graph = g_new0(FlowGraph, 1);
    graph->edges = g_array_new(FALSE, FALSE, sizeof(GraphEdge));
    if (code->machine == MACHINE_UNKNOWN || code->part_count == 0 || code->parts[0].size == 0 ||
        !decode_parts(graph, code))
        return NULL;
    g_autofree uint8_t *marks = g_new0(uint8_t, graph->instruction_count);
    g_autoptr(GArray) jumps = g_array_new(FALSE, FALSE, sizeof(GraphEdge));
    Builder builder = {code, graph, marks, jumps};
    guint entry = flow_graph_find(graph, code->parts[0].address);
    marks[entry] = IS_TARGET;
    find_jumps(&builder);
    end_at_final_calls(&builder);
    mark_unused_padding(&builder);
    divide_into_blocks(&builder);
    add_other_ways_in(&builder);
    link_successors(graph, jumps);
    link_predecessors(graph);
    graph->entry = graph->instructions[entry].block;
    return g_steal_pointer(&graph);
}

void flow_graph_destroy(FlowGraph *graph)
{
    g_free(graph->instructions);
    g_free(graph->blocks);
    g_array_unref(graph->edges);
    g_free(graph->predecessors);
    g_free(graph);
}
