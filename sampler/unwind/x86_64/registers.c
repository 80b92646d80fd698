#include "sampler/unwind/processor.h"

/* AX to IP, and R8 to R15: no flags or segments. */
const uint64_t PERF_REGISTER_MASK = 0xff01ff;

Registers registers_from_perf(const uint64_t values[REGISTER_COUNT])
{
    /* perf's order is AX BX CX DX SI DI BP SP IP R8...; DWARF's is AX DX CX BX SI DI BP SP R8... IP. */
    static const uint8_t dwarf_numbers[REGISTER_COUNT] = {0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15};
    Registers registers;
    for (int i = 0; i < REGISTER_COUNT; i++)
        registers.values[dwarf_numbers[i]] = values[i];
    return registers;
}

bool processor_constant_register(G_GNUC_UNUSED uint64_t number, G_GNUC_UNUSED uint64_t *value)
{
    return false;
}
