#include "gpu/ptx/flow.h"

/* By position, up to one past the last instruction: the block that begins there, or 0. */
static uint32_t *number_blocks(const PtxFunction *function, uint32_t *count)
{
    uint32_t length = function->instructions->len, *starts = g_new0(uint32_t, length + 1);
    starts[0] = starts[length] = true;
    for (uint32_t i = 0; i < length; i++)
        starts[i + 1] |= ends_block(instruction_at(function, i));
    for (guint i = 0; i < function->operands->len; i++)
        if (g_array_index(function->operands, Operand, i).kind == OPERAND_LABEL)
            starts[g_array_index(function->operands, Operand, i).number] = true;
    *count = 1;
    for (uint32_t i = 0; i <= length; i++)
        starts[i] = starts[i] ? (*count)++ : 0;
    return starts;
}

static void add_edges(Flow *flow, uint32_t number, const uint32_t *starts)
{
    Block *block = &flow->blocks[number];
    const Instruction *last = block->end > block->first ? instruction_at(flow->function, block->end - 1) : NULL;
    uint32_t way_out = flow->block_count - 1, next = number + 1;
    block->first_edge = flow->edges->len;
    if (last && last->opcode->action == DO_BRANCH) {
        for (uint32_t i = 0; i < last->sources; i++)
            if (source_of(flow->function, last, i)->kind == OPERAND_LABEL)
                g_array_append_val(flow->edges, starts[source_of(flow->function, last, i)->number]);
    } else if (last && ends_block(last)) {
        g_array_append_val(flow->edges, way_out);
    }
    if (number != way_out && (!last || !ends_block(last) || last->guard))
        g_array_append_val(flow->edges, next);
    block->edge_count = flow->edges->len - block->first_edge;
}

static bool aborts(const PtxModule *module, const PtxFunction *function, const Instruction *instruction)
{
    const Operand *callee = source_of(function, instruction, 0);
    if (instruction->opcode->action != DO_CALL || callee->kind != OPERAND_FUNCTION)
        return instruction->opcode->action == DO_TRAP;
    Slice name = ((const PtxFunction *)module->functions->pdata[callee->number])->name;
    return slice_is(name, "__assertfail") || slice_is(name, "__assert_fail");
}

static void find_doomed_blocks(Flow *flow, const PtxModule *module)
{
    for (uint32_t number = flow->block_count; number-- > 0;) {
        Block *block = &flow->blocks[number];
        block->is_doomed = block->edge_count == 1 && flow->blocks[flow_edge(flow, block, 0)].is_doomed;
        for (uint32_t i = block->first; i < block->end; i++) {
            const Instruction *instruction = instruction_at(flow->function, i);
            block->is_doomed |= !instruction->guard && aborts(module, flow->function, instruction);
        }
    }
}

Flow *flow_create(const PtxModule *module, const PtxFunction *function)
{
    Flow *flow = g_new0(Flow, 1);
    g_autofree uint32_t *starts = number_blocks(function, &flow->block_count);
    flow->function = function;
    flow->blocks = g_new0(Block, flow->block_count);
    flow->edges = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    flow->loops = g_array_new(FALSE, TRUE, sizeof(Loop));
    for (uint32_t i = 0; i <= function->instructions->len; i++)
        if (starts[i])
            flow->blocks[starts[i] - 1].end = flow->blocks[starts[i]].first = flow->blocks[starts[i]].end = i;
    for (uint32_t number = 0; number < flow->block_count; number++)
        add_edges(flow, number, starts);
    find_doomed_blocks(flow, module);
    flow_find_loops(flow);
    return flow;
}

void flow_destroy(Flow *flow)
{
    if (!flow)
        return;
    for (guint i = 0; i < flow->loops->len; i++)
        g_clear_pointer(&flow_loop(flow, i)->written, g_array_unref);
    g_array_unref(flow->loops);
    g_array_unref(flow->edges);
    g_free(flow->last_listed_in);
    g_free(flow->blocks);
    g_free(flow);
}

static void add_once(Flow *flow, uint32_t loop, uint32_t written)
{
    if (written && flow->last_listed_in[written] != loop)
        g_array_append_val(flow_loop(flow, loop)->written, written);
    flow->last_listed_in[written] = loop;
}

static void add_written(Flow *flow, uint32_t loop, const Block *block)
{
    for (uint32_t i = block->first; i < block->end; i++) {
        const Instruction *instruction = instruction_at(flow->function, i);
        for (uint32_t j = 0; j < instruction->results; j++)
            add_once(flow, loop, result_of(flow->function, instruction, j)->number);
    }
}

const GArray *flow_written_in(Flow *flow, uint32_t number)
{
    Loop *loop = flow_loop(flow, number);
    if (loop->written)
        return loop->written;
    if (!flow->last_listed_in)
        flow->last_listed_in = g_new0(uint32_t, flow->function->registers->len);
    /* The lists of inner loops are made first, or they would overwrite this loop's marks in `last_listed_in`. */
    for (uint32_t member = loop->first_member; member != NO_BLOCK; member = flow->blocks[member].next_member)
        if (flow->blocks[member].loop != number)
            flow_written_in(flow, flow->blocks[member].loop);
    loop->written = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    add_written(flow, number, &flow->blocks[loop->header]);
    for (uint32_t member = loop->first_member; member != NO_BLOCK; member = flow->blocks[member].next_member) {
        const Block *block = &flow->blocks[member];
        const GArray *inner = block->loop != number ? flow_loop(flow, block->loop)->written : NULL;
        for (guint i = 0; inner && i < inner->len; i++)
            add_once(flow, number, g_array_index(inner, uint32_t, i));
        if (!inner)
            add_written(flow, number, block);
    }
    return loop->written;
}
