/* The input is a function for each machine, in two parts, and also the file that holds its jump tables. */
#include "base/isa/loop_nest.h"
#include "base/isa/previous_instruction.h"
#include "tests/fuzz/support.h"

enum { START = 0x1000 };

static const uint8_t *read_input(void *context, uint64_t address, size_t size)
{
    const CodePart *input = context;
    uint64_t offset = address - input->address;
    return offset < input->size && size <= input->size - offset ? input->bytes + offset : NULL;
}

static bool is_odd(G_GNUC_UNUSED void *context, uint64_t callee)
{
    return callee >> 2 & 1;
}

/* Only an edge to the header of a loop that it is in may go back. */
static void check_nest(const FlowGraph *graph)
{
    g_autoptr(LoopNest) nest = loop_nest_create(graph->block_count, graph->edges, graph->entry);
    g_autofree guint *places = g_new0(guint, graph->block_count);
    for (guint i = 0; i < nest->reached_count; i++)
        places[nest->order[i]] = i + 1;
    for (guint i = 0; i < graph->edges->len; i++) {
        GraphEdge edge = g_array_index(graph->edges, GraphEdge, i);
        guint loop = nest->loop_of[edge.to];
        if (places[edge.from] && places[edge.to] <= places[edge.from])
            g_assert(loop && nest->loops[loop].header == edge.to && loop_nest_contains(nest, loop, edge.from));
    }
    for (guint i = 1; i < nest->loop_count; i++) {
        const NestedLoop *loop = &nest->loops[i], *parent = &nest->loops[loop->parent];
        g_assert(loop->parent < i && loop->last_inner <= parent->last_inner && nest->loop_of[loop->header] == i);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t split = size - size / 16 * 4;
    CodePart input = {START, data, size}, low = {START, data, split},
             high = {START + split, data + split, size - split};
    bool begins_high = high.size > 0 && size % 3 == 1;
    CodePart parts[] = {begins_high ? high : low, begins_high ? low : high};
    for (Machine machine = MACHINE_X86_64; size > 0 && machine <= MACHINE_AARCH64; machine++) {
        g_autoptr(FlowGraph) graph = flow_graph_create(&(FlowCode){machine, parts, 2, read_input, is_odd, &input});
        check_nest(graph);
        g_autofree guint *previous = previous_instructions(graph);
        for (guint i = 0; i < graph->instruction_count; i++)
            g_assert(flow_graph_find(graph, graph->instructions[previous[i]].address) == previous[i]);
    }
    return 0;
}
