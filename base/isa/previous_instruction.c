#include "base/isa/previous_instruction.h"

#include "base/isa/loop_nest.h"

/* FLOW_NONE if there is no one such block. */
static guint previous_block(const FlowGraph *graph, const LoopNest *nest, guint number)
{
    const FlowBlock *block = &graph->blocks[number];
    guint loop = nest->loop_of[number], found = FLOW_NONE;
    if (graph->is_incomplete || number == graph->entry)
        return FLOW_NONE;
    for (guint i = 0; i < block->predecessor_count; i++) {
        guint from = flow_predecessor(graph, block, i);
        if (nest->loops[loop].header == number && !loop_nest_contains(nest, loop, from))
            continue;
        if (found != FLOW_NONE)
            return FLOW_NONE;
        found = from;
    }
    return found;
}

static guint last_unit_of(const FlowGraph *graph, const FlowBlock *block)
{
    const FlowInstruction *last = &graph->instructions[block->end - 1];
    bool is_fused = last->decoded.flow == FLOW_BRANCH && block->end - block->first > 1 && last[-1].decoded.tests_memory;
    return block->end - 1 - is_fused;
}

guint *previous_instructions(const FlowGraph *graph)
{
    g_autoptr(LoopNest) nest = loop_nest_create(graph->block_count, graph->edges, graph->entry);
    guint *previous = g_new(guint, graph->instruction_count);
    for (guint i = 0; i < graph->instruction_count; i++) {
        const FlowInstruction *instruction = &graph->instructions[i];
        if (instruction->decoded.purpose == PURPOSE_REPEATED_STRING) {
            previous[i] = i;
        } else if (graph->blocks[instruction->block].first != i) {
            previous[i] = i - 1;
        } else {
            guint block = previous_block(graph, nest, instruction->block);
            previous[i] = block == FLOW_NONE ? i : last_unit_of(graph, &graph->blocks[block]);
        }
    }
    return previous;
}
