#include "sampler/unwind/processor.h"

enum { DWARF_RSI = 4, DWARF_RDI = 5, PERF_FLAGS = 9 };

/* AX to FLAGS, and R8 to R15: no segments. */
const uint64_t PERF_REGISTER_MASK = 0xff03ff;

Registers registers_from_perf(const uint64_t values[SAMPLED_REGISTERS])
{
    /* perf's order is AX BX CX DX SI DI BP SP IP FLAGS R8...; DWARF's is AX DX CX BX SI DI BP SP R8... IP. */
    static const uint8_t dwarf_numbers[REGISTER_COUNT] = {0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15};
    Registers registers = {.flags = values[PERF_FLAGS]};
    for (int i = 0; i < REGISTER_COUNT; i++)
        registers.values[dwarf_numbers[i]] = values[i + (i >= PERF_FLAGS)];
    return registers;
}

/* Fast string instructions move several cache lines at once. */
static bool is_at_page_edge(uint64_t pointer)
{
    enum { PAGE_BYTES = 4096, SLACK_BYTES = 64 };
    return (pointer + SLACK_BYTES) % PAGE_BYTES <= 2 * SLACK_BYTES;
}

static bool may_repeat(const Binary *binary, uint64_t address)
{
    IsaInstruction instruction;
    for (size_t size = 1; binary && size <= MAX_INSTRUCTION_BYTES; size++) {
        const uint8_t *code = binary_code(binary, address, size);
        if (code && isa_decode(PROCESSOR, code, size, &instruction))
            return instruction.purpose == PURPOSE_REPEATED_STRING;
    }
    return true;
}

/* The processor sets the resume flag for a fault, and not for an interrupt or a system call. The other faults all but
 * always end in a signal. Intel's also set it for an interrupt inside a repeated string instruction, which therefore
 * must have reached a new page as well. */
bool processor_took_page_fault(const Registers *registers, const Binary *binary, uint64_t address, bool in_kernel)
{
    enum { RESUME_FLAG = 1 << 16 };
    if (!(registers->flags & RESUME_FLAG))
        return false;
    bool at_new_page = is_at_page_edge(registers->values[DWARF_RDI]) || is_at_page_edge(registers->values[DWARF_RSI]);
    return (in_kernel && at_new_page) || !may_repeat(binary, address);
}

bool processor_constant_register(G_GNUC_UNUSED uint64_t number, G_GNUC_UNUSED uint64_t *value)
{
    return false;
}
