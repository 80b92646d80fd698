#include "base/isa/unoptimised.h"

#include "base/isa/effects.h"

enum { MOST_SLOTS = 32, INSTRUCTIONS_PER_FRAME_MOVE = 6 };

/* Sets of registers, by DWARF's numbers. */
typedef struct {
    uint32_t frame, arguments;
    uint32_t last_resort;   /* Preserved registers, which a compiler takes before it spills. */
    uint8_t frame_pointer;  /* Set where unoptimised code always begins by making one. */
    unsigned least_fetched; /* Of variables that are no arguments. The frame pointer is as good as one more. */
} Convention;

static const Convention X86_64 = {1U << 6, 1U << 5 | 1U << 4 | 1U << 1 | 1U << 2, 0xf000, 6, 2};
static const Convention AARCH64 = {1U << 29 | 1U << 31, 0xff, 0x1f80U << 16, 0, 3};

typedef struct {
    IsaSum address;
    bool is_argument, is_fetched;
    bool is_at_hand; /* Its value has been in a register since the last call. */
} Slot;

typedef struct {
    const Convention *convention;
    uint32_t written;
    Slot slots[MOST_SLOTS];
    unsigned slot_count, frame_moves, fetched_slots, fetched_arguments;
} Reading;

/* NULL if there are too many. */
static Slot *slot_at(Reading *reading, IsaSum address)
{
    for (Slot *slot = reading->slots; slot < reading->slots + reading->slot_count; slot++)
        if (slot->address.base == address.base && slot->address.offset == address.offset)
            return slot;
    if (reading->slot_count == MOST_SLOTS)
        return NULL;
    reading->slots[reading->slot_count].address = address;
    return &reading->slots[reading->slot_count++];
}

static uint32_t bit_of(uint8_t reg)
{
    return reg < ISA_REGISTERS ? 1U << reg : 0;
}

/* Saving and restoring registers moves no variable. */
static bool moves_variable(const Reading *reading, const IsaEffect *effect)
{
    enum { FIRST_PRESERVED_ON_AARCH64 = 19 };
    return (effect->kind == EFFECT_LOAD || effect->kind == EFFECT_STORE) && effect->reg < FIRST_PRESERVED_ON_AARCH64 &&
           bit_of(effect->sum.base) & reading->convention->frame && effect->sum.index == ISA_NO_REGISTER;
}

static void read_effect(Reading *reading, const IsaEffect *effect)
{
    Slot *slot = moves_variable(reading, effect) ? slot_at(reading, effect->sum) : NULL;
    reading->frame_moves += moves_variable(reading, effect);
    if (slot && effect->kind == EFFECT_STORE) {
        slot->is_argument = bit_of(effect->reg) & reading->convention->arguments & ~reading->written;
    } else if (slot && slot->is_at_hand && !slot->is_fetched) {
        slot->is_fetched = true;
        reading->fetched_slots++;
        reading->fetched_arguments += slot->is_argument;
    }
    if (slot)
        slot->is_at_hand = true;
    reading->written |= effect->kind == EFFECT_STORE ? 0 : bit_of(effect->reg);
}

bool isa_looks_unoptimised(Machine machine, const uint8_t *code, size_t size)
{
    enum { PROLOGUE_INSTRUCTIONS = 3, X86_STACK_POINTER = 7 };
    Reading reading = {.convention = machine == MACHINE_AARCH64 ? &AARCH64 : &X86_64};
    uint8_t frame_pointer = reading.convention->frame_pointer;
    bool has_frame = !frame_pointer;
    unsigned count = 0;
    IsaInstruction instruction;
    IsaEffects effects;
    size = size < UNOPTIMISED_CODE_BYTES ? size : UNOPTIMISED_CODE_BYTES;
    for (size_t at = 0; isa_decode_effects(machine, code + at, size - at, &instruction, &effects);
         at += instruction.length) {
        for (const IsaEffect *effect = effects.list; effect < effects.list + effects.count; effect++) {
            has_frame |=
                effect->kind == EFFECT_SET && effect->reg == frame_pointer && effect->sum.base == X86_STACK_POINTER;
            read_effect(&reading, effect);
        }
        reading.written |= effects.clobbered;
        if (++count >= PROLOGUE_INSTRUCTIONS && !has_frame)
            return false;
        /* What follows a return is reached from elsewhere, perhaps after a call. */
        if (isa_is_call(&instruction) || instruction.flow == FLOW_RETURN) {
            reading.written |= reading.convention->arguments;
            for (unsigned i = 0; i < reading.slot_count; i++)
                reading.slots[i].is_at_hand = false;
        }
    }
    uint32_t last_resort = reading.convention->last_resort;
    return has_frame && (reading.written & last_resort) != last_resort &&
           reading.frame_moves * INSTRUCTIONS_PER_FRAME_MOVE >= count &&
           (reading.fetched_arguments || reading.fetched_slots >= reading.convention->least_fetched);
}
