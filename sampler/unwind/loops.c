#include "base/isa/flow_graph.h"
#include "sampler/unwind/processor.h"

enum { MAX_CLOSING_INSTRUCTIONS = 3, MAX_LOOP_BYTES = 512 };

static bool decode_at(const Binary *binary, uint64_t address, IsaInstruction *instruction)
{
    const uint8_t *code = binary_code(binary, address, MAX_INSTRUCTION_BYTES);
    return code && isa_decode(PROCESSOR, code, MAX_INSTRUCTION_BYTES, instruction);
}

/* `address` itself if no branch back comes soon. */
static uint64_t loop_start(const Binary *binary, uint64_t address)
{
    IsaInstruction instruction;
    uint64_t next = address;
    for (int i = 0; i < MAX_CLOSING_INSTRUCTIONS && decode_at(binary, next, &instruction); i++) {
        next += instruction.length;
        if (instruction.flow == FLOW_BRANCH && address - (next + instruction.distance) < MAX_LOOP_BYTES)
            return next + instruction.distance;
        if (instruction.flow != FLOW_NEXT)
            break;
    }
    return address;
}

size_t processor_loop_body(const Binary *binary, uint64_t address, uint64_t addresses[LOOP_BODY_INSTRUCTIONS])
{
    IsaInstruction instruction;
    size_t count = 0;
    uint64_t at = loop_start(binary, address);
    for (; at < address && decode_at(binary, at, &instruction); at += instruction.length)
        addresses[count++ % LOOP_BODY_INSTRUCTIONS] = at;
    return at == address ? MIN(count, LOOP_BODY_INSTRUCTIONS) : 0;
}

bool processor_loops_to_start(const Binary *binary, uint64_t start, uint64_t size)
{
    CodePart part = {start, binary_code(binary, start, size), size};
    g_autoptr(FlowGraph) graph = flow_graph_create(&(FlowCode){PROCESSOR, &part, .part_count = part.bytes != NULL});
    return graph && graph->blocks[graph->entry].predecessor_count > 0;
}
