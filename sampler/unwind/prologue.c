#include "sampler/unwind/processor.h"

enum { MAX_PROLOGUE_INSTRUCTIONS = 32, NOT_SAVED = 1 };

/* A prologue saves registers. Any other push is popped again after a call. */
static bool pushes_argument(const IsaEffects *effects)
{
    return effects->list[0].kind == EFFECT_STORE && effects->list[0].reg == ISA_NO_REGISTER;
}

uint64_t processor_prologue_bytes(const ProcessCode *code, uint64_t pc)
{
    uint64_t at, end;
    if (!process_code_function(code, pc, &at, &end))
        return 0;
    /* Both are offsets from the stack pointer at the function's entry. */
    int64_t sp = 0, return_slot = HAS_LINK_REGISTER ? NOT_SAVED : 0;
    IsaInstruction instruction;
    IsaEffects effects;
    for (int i = 0; i < MAX_PROLOGUE_INSTRUCTIONS && at < pc; i++, at += instruction.length) {
        if (!processor_decode_at(code, at, &instruction, &effects) || instruction.flow != FLOW_NEXT ||
            pushes_argument(&effects))
            break;
        int64_t old_sp = sp;
        for (const IsaEffect *effect = effects.list; effect < effects.list + effects.count; effect++) {
            if (effect->kind == EFFECT_STORE && effect->reg == REGISTER_RETURN && effect->sum.base == REGISTER_SP)
                return_slot = old_sp + effect->sum.offset;
            else if (isa_effect_is_step(effect) && effect->reg == REGISTER_SP)
                sp += effect->sum.offset;
        }
    }
    return return_slot <= 0 && return_slot > sp ? return_slot - sp : 0;
}
