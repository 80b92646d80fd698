/* What an instruction does to the general registers, in the same terms for every machine: a few assignments of sums,
 * loads and stores, and a set of registers that get values which these cannot express. Registers have DWARF's numbers.
 *
 * Calls and returns list no effects, since the calling convention gives them. Nor is a store listed unless it is a push
 * or of a general register, nor on AArch64 a vector instruction's write to a general register. */
#pragma once
#include "base/isa/instruction.h"

enum {
    ISA_REGISTERS = 32,
    ISA_NO_REGISTER = ISA_REGISTERS, /* In a sum it adds nothing. In a store, the value is not known. */
    ISA_OWN_ADDRESS,                 /* As a base: the address of the instruction's first byte. */
    ISA_OWN_PAGE,                    /* As a base: the start of the instruction's 4 KB page. */
};

/* base + index * scale + offset */
typedef struct {
    uint8_t base, index;
    int16_t scale;
    int64_t offset;
} IsaSum;

typedef enum {
    EFFECT_UNKNOWN, /* Only of a destination. */
    EFFECT_SET,     /* reg = sum */
    EFFECT_INSERT,  /* `bits` bits of `reg`, from bit `shift`, become the sum. */
    EFFECT_LOAD,    /* reg = the memory at sum */
    EFFECT_STORE,   /* the memory at sum = reg */
} EffectKind;

typedef struct {
    EffectKind kind;
    uint8_t reg;
    uint8_t bits; /* Of the value. A set or a load of fewer than 64 clears the rest. */
    uint8_t shift;
    IsaSum sum;
} IsaEffect;

enum { MAX_EFFECTS = 3 };

typedef struct {
    /* Each reads the registers as they were before the instruction. Of two writes to one register, the later holds. */
    IsaEffect list[MAX_EFFECTS];
    unsigned count;
    uint32_t clobbered;    /* A bit for each register that gets some other value. */
    IsaEffect destination; /* Of an indirect jump or a return: the set or load that gives the next address. */
} IsaEffects;

/* As isa_decode. */
bool isa_decode_effects(Machine machine, const uint8_t *code, size_t size, IsaInstruction *instruction,
                        IsaEffects *effects);

static inline IsaSum isa_sum(uint8_t base, int64_t offset)
{
    return (IsaSum){.base = base, .index = ISA_NO_REGISTER, .offset = offset};
}

/* Whether `effect` adds a constant, which is its sum's offset, to the whole of its own register. */
static inline bool isa_effect_is_step(const IsaEffect *effect)
{
    return effect->kind == EFFECT_SET && effect->bits == 64 && effect->sum.base == effect->reg &&
           effect->sum.index == ISA_NO_REGISTER;
}

/* The value of `sum` in the instruction at `address`. In `registers`, 0 stands for an unknown value. Returns 0 if the
 * sum needs an unknown register, or has an index. */
uint64_t isa_sum_value(IsaSum sum, uint64_t address, const uint64_t registers[ISA_REGISTERS]);
