#include <sys/prctl.h>

#include "sampler/unwind/processor.h"

/* x0 to x30, SP and PC, which is DWARF's order too. */
const uint64_t PERF_REGISTER_MASK = (UINT64_C(1) << REGISTER_COUNT) - 1;

Registers registers_from_perf(const uint64_t values[SAMPLED_REGISTERS])
{
    Registers registers = {0};
    memcpy(registers.values, values, sizeof registers.values);
    return registers;
}

bool processor_took_page_fault(G_GNUC_UNUSED const Registers *registers, G_GNUC_UNUSED const Binary *binary,
                               G_GNUC_UNUSED uint64_t address, G_GNUC_UNUSED bool in_kernel)
{
    return false;
}

/* A frame that holds SVE vectors has its size in terms of VG, their length in words. The program's VG is gpprof's own
 * unless the program changes it; its callers then fail their checks. */
bool processor_constant_register(uint64_t number, uint64_t *value)
{
    enum { VG = 46, LEAST_VECTOR_BYTES = 16 };
    static int vector_bytes;
    if (!vector_bytes) {
        int setting = prctl(PR_SVE_GET_VL, 0, 0, 0, 0);
        vector_bytes = setting > 0 ? setting & PR_SVE_VL_LEN_MASK : LEAST_VECTOR_BYTES;
    }
    *value = vector_bytes / sizeof(uint64_t);
    return number == VG;
}
