/* The input is a function for each machine, and also the registers and the stack of a thread in each of its loops. */
#include "base/isa/loop_stride.h"
#include "tests/fuzz/support.h"

enum { START = 0x1000, MOST_LOOPS = 16 };

static bool read_input(void *context, uint64_t address, uint64_t *word)
{
    const CodePart *input = context;
    bool is_within = address < input->size && input->size - address >= sizeof *word;
    if (is_within)
        memcpy(word, input->bytes + address, sizeof *word);
    return is_within;
}

static void check_loop(Machine machine, const FlowGraph *graph, const LoopNest *nest, guint loop, CodePart input)
{
    g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint block = 0; block < graph->block_count; block++)
        if (nest->loop_of[block] == loop)
            g_array_append_val(blocks, block);
    g_autoptr(LoopBody) body = loop_body_create(machine, WIDTH_512, graph, nest, loop, blocks);
    const FlowInstruction *test = &graph->instructions[body->test];
    g_assert(nest->loop_of[test->block] == loop);

    uint64_t registers[ISA_REGISTERS] = {0};
    memcpy(registers, input.bytes, MIN(input.size, sizeof registers));
    loop_stride(body, NULL);
    LoopStride stride =
        loop_stride(body, &(LoopMoment){test->address, 0, registers, ISA_REGISTERS, read_input, &input});
    g_assert(stride.bytes || !(stride.is_sparse || stride.could_be_vectorised));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CodePart input = {START, data, size};
    for (Machine machine = MACHINE_X86_64; size > 0 && machine <= MACHINE_AARCH64; machine++) {
        g_autoptr(FlowGraph) graph = flow_graph_create(&(FlowCode){machine, &input, .part_count = 1});
        g_autoptr(LoopNest) nest = loop_nest_create(graph->block_count, graph->edges, graph->entry);
        for (guint loop = 1; loop < MIN(nest->loop_count, MOST_LOOPS); loop++)
            check_loop(machine, graph, nest, loop, input);
    }
    return 0;
}
