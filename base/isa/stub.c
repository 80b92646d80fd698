#include "base/isa/stub.h"

#include <glib.h>

#include "base/isa/effects.h"

/* What each register is known to hold: an address, or else the pointer in a slot. */
typedef struct {
    uint64_t addresses[ISA_REGISTERS], slots[ISA_REGISTERS];
} Known;

static IsaStub value_of(const Known *known, const IsaEffect *effect, uint64_t address)
{
    IsaSum sum = effect->sum;
    if (effect->kind == EFFECT_LOAD && effect->bits == 64)
        return (IsaStub){.slot = isa_sum_value(sum, address, known->addresses)};
    if (effect->kind != EFFECT_SET || effect->bits != 64)
        return (IsaStub){0};
    bool is_copy = sum.base < ISA_REGISTERS && sum.index == ISA_NO_REGISTER && sum.offset == 0;
    return (IsaStub){is_copy ? known->slots[sum.base] : 0, isa_sum_value(sum, address, known->addresses)};
}

/* False unless the instruction writes one of the `allowed` registers, and does no more. */
static bool follow(Known *known, const IsaEffects *effects, uint64_t address, uint64_t allowed)
{
    const IsaEffect *effect = effects->list;
    if (effects->count + __builtin_popcount(effects->clobbered) != 1 || effect->kind == EFFECT_STORE)
        return false;
    unsigned reg = effects->count ? effect->reg : __builtin_ctz(effects->clobbered);
    IsaStub value = value_of(known, effect, address);
    known->slots[reg] = value.slot;
    known->addresses[reg] = value.target;
    return allowed >> reg & 1;
}

bool isa_decode_stub(Machine machine, const uint8_t *code, size_t size, uint64_t address, IsaStub *stub)
{
    uint64_t allowed = isa_linker_registers(machine);
    Known known = {0};
    IsaInstruction instruction;
    IsaEffects effects;
    size = MIN(size, MAX_STUB_BYTES);
    for (size_t at = 0; isa_decode_effects(machine, code + at, size - at, &instruction, &effects);
         at += instruction.length) {
        if (instruction.flow == FLOW_INDIRECT_JUMP) {
            uint8_t base = effects.destination.sum.base;
            *stub = value_of(&known, &effects.destination, address + at);
            return base == ISA_OWN_ADDRESS || allowed >> base & 1;
        }
        bool is_idle = instruction.purpose == PURPOSE_PADDING || instruction.purpose == PURPOSE_HINT;
        if (instruction.flow != FLOW_NEXT || (!is_idle && !follow(&known, &effects, address + at, allowed)))
            return false;
    }
    return false;
}
