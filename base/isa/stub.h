/* A linker's stub, such as a PLT entry or a veneer: code that only jumps on through a pointer, and on the way changes
 * no register but those that the ABI leaves to the linker. */
#pragma once
#include "base/isa/instruction.h"

enum { MAX_STUB_BYTES = 28 };

/* At most one member is known; the other is 0. */
typedef struct {
    uint64_t slot;   /* The address of the pointer that the stub jumps through. */
    uint64_t target; /* The stub's target, if the code itself holds it. */
} IsaStub;

/* Whether the `size` bytes at `code`, which are at `address`, begin with a stub or with the rest of one. */
bool isa_decode_stub(Machine machine, const uint8_t *code, size_t size, uint64_t address, IsaStub *stub);

/* A bit for each of the linker's registers, by DWARF's number: x16 and x17, or r11. */
static inline uint64_t isa_linker_registers(Machine machine)
{
    return machine == MACHINE_AARCH64 ? 3 << 16 : 1 << 11;
}
