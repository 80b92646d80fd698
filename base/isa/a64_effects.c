#include "base/isa/a64.h"

enum { LINK = 30 };

static void add(IsaEffects *effects, IsaEffect effect)
{
    if (effect.reg != ISA_NO_REGISTER)
        effects->list[effects->count++] = effect;
}

static void set(IsaEffects *effects, uint8_t reg, uint8_t bits, IsaSum sum)
{
    add(effects, (IsaEffect){.kind = EFFECT_SET, .reg = reg, .bits = bits, .sum = sum});
}

static void clobber(IsaEffects *effects, uint8_t reg)
{
    effects->clobbered |= reg == ISA_NO_REGISTER ? 0 : 1U << reg;
}

static void decode_move_wide(uint32_t word, IsaEffects *effects)
{
    enum { INVERTED = 0, ZEROED = 2 };
    unsigned kind = a64_field(word, 29, 2), shift = 16 * a64_field(word, 21, 2);
    uint64_t part = a64_field(word, 5, 16), value = kind == INVERTED ? ~(part << shift) : part << shift;
    uint8_t reg = a64_register_or_zero(word, 0);
    if (kind == INVERTED || kind == ZEROED)
        set(effects, reg, 64, isa_sum(ISA_NO_REGISTER, (int64_t)(word >> 31 ? value : (uint32_t)value)));
    else
        add(effects, (IsaEffect){EFFECT_INSERT, reg, 16, shift, isa_sum(ISA_NO_REGISTER, (int64_t)part)});
}

static void decode_with_immediate(uint32_t word, IsaEffects *effects)
{
    bool is_wide = word >> 31, subtracts = a64_field(word, 30, 1), sets_flags = a64_field(word, 29, 1);
    if (a64_matches(word, 0x1f000000, 0x10000000)) { /* adr, adrp */
        int64_t distance = a64_signed_field(word, 5, 19) * 4 + a64_field(word, 29, 2);
        set(effects, a64_register_or_zero(word, 0), 64,
            is_wide ? isa_sum(ISA_OWN_PAGE, distance * 4096) : isa_sum(ISA_OWN_ADDRESS, distance));
    } else if (a64_matches(word, 0x1f800000, 0x11000000)) { /* add, sub */
        int64_t amount = a64_field(word, 10, 12) << 12 * a64_field(word, 22, 1);
        set(effects, sets_flags ? a64_register_or_zero(word, 0) : a64_register_or_sp(word, 0), is_wide ? 64 : 32,
            isa_sum(a64_register_or_sp(word, 5), subtracts ? -amount : amount));
    } else if (a64_matches(word, 0x1f800000, 0x12800000)) {
        decode_move_wide(word, effects);
    } else {
        bool is_logic = a64_matches(word, 0x1f800000, 0x12000000) && !(subtracts && sets_flags);
        clobber(effects, is_logic ? a64_register_or_sp(word, 0) : a64_register_or_zero(word, 0));
    }
}

static void decode_with_registers(uint32_t word, IsaEffects *effects)
{
    bool is_extended_sum =
        a64_matches(word, 0xbfe00000, 0x8b200000); /* The add and sub that can name the stack pointer. */
    bool is_ccmp = a64_matches(word, 0x1fe00000, 0x1a400000), signs_link = a64_matches(word, 0xffffc01f, 0xdac1001e);
    if (a64_matches(word, 0x7fe0ffe0, 0x2a0003e0)) { /* mov */
        set(effects, a64_register_or_zero(word, 0), word >> 31 ? 64 : 32, isa_sum(a64_register_or_zero(word, 16), 0));
    } else if (is_extended_sum && a64_field(word, 13, 2) == 3) {
        int scale = (a64_field(word, 30, 1) ? -1 : 1) * (1 << a64_field(word, 10, 3));
        set(effects, a64_register_or_sp(word, 0), 64,
            (IsaSum){a64_register_or_sp(word, 5), a64_register_or_zero(word, 16), (int16_t)scale, 0});
    } else if (!is_ccmp && !signs_link) {
        clobber(effects, is_extended_sum ? a64_register_or_sp(word, 0) : a64_register_or_zero(word, 0));
    }
}

typedef struct {
    bool loads, extends_sign, is_pair;
    unsigned bytes;                                                 /* Of each register. */
    enum { AT_OFFSET, THEN_MOVED, UNPRIVILEGED, FIRST_MOVED } mode; /* When the base moves, as encoded. */
    int64_t offset;
} Transfer;

static void transfer(uint32_t word, Transfer how, IsaEffects *effects)
{
    bool is_vector = a64_field(word, 26, 1);
    uint8_t base = a64_register_or_sp(word, 5);
    for (unsigned i = 0; !is_vector && i <= how.is_pair; i++) {
        uint8_t reg = a64_register_or_zero(word, i ? 10 : 0);
        IsaSum address = isa_sum(base, (how.mode == THEN_MOVED ? 0 : how.offset) + i * how.bytes);
        if (how.loads && how.extends_sign)
            clobber(effects, reg);
        else
            add(effects, (IsaEffect){how.loads ? EFFECT_LOAD : EFFECT_STORE, reg, 8 * how.bytes, 0, address});
    }
    if (how.mode == THEN_MOVED || how.mode == FIRST_MOVED)
        set(effects, base, 64, isa_sum(base, how.offset));
}

static void decode_load_or_store(uint32_t word, IsaEffects *effects)
{
    unsigned size = word >> 30, operation = a64_field(word, 22, 2);
    bool is_vector = a64_field(word, 26, 1), is_by_register = a64_matches(word, 0x3b200c00, 0x38200800);
    bool is_scaled = a64_matches(word, 0x3b000000, 0x39000000), is_unscaled = a64_matches(word, 0x3b200000, 0x38000000);
    bool is_prefetch = !is_vector && size == 3 && operation == 2 && (is_scaled || is_unscaled || is_by_register);
    Transfer single = {.loads = operation != 0, .extends_sign = operation > 1, .bytes = 1 << size};
    if (is_prefetch)
        return;
    if (a64_matches(word, 0x3a000000, 0x28000000)) {
        unsigned bytes = 4 << (is_vector ? size : size / 2);
        transfer(word,
                 (Transfer){operation & 1, size == 1, true, bytes, a64_field(word, 23, 2),
                            a64_signed_field(word, 15, 7) * bytes},
                 effects);
    } else if (a64_matches(word, 0xbe800000, 0x0c800000)) { /* ld1 and its like, which move their base */
        clobber(effects, a64_register_or_sp(word, 5));
    } else if (is_scaled) {
        single.offset = a64_field(word, 10, 12) << size;
        transfer(word, single, effects);
    } else if (is_unscaled) {
        single.mode = a64_field(word, 10, 2);
        single.offset = a64_signed_field(word, 12, 9);
        transfer(word, single, effects);
    } else if (a64_matches(word, 0x3fa00000, 0x08800000)) { /* ldar, stlr */
        transfer(word, (Transfer){.loads = operation & 1, .bytes = single.bytes}, effects);
    } else if (!is_vector && (!is_by_register || single.loads)) { /* Literals, exclusives and atomics too. */
        clobber(effects, a64_register_or_zero(word, 0));
    }
}

void a64_effects(uint32_t word, const IsaInstruction *instruction, IsaEffects *effects)
{
    if (instruction->flow == FLOW_INDIRECT_JUMP || instruction->flow == FLOW_RETURN) {
        bool authenticates_link = instruction->flow == FLOW_RETURN && a64_field(word, 11, 1);
        effects->destination =
            (IsaEffect){.kind = EFFECT_SET,
                        .bits = 64,
                        .sum = isa_sum(authenticates_link ? LINK : a64_register_or_zero(word, 5), 0)};
    } else if (instruction->purpose == PURPOSE_SYSTEM_CALL) {
        clobber(effects, 0);
    } else if (a64_matches(word, 0xffe00000, 0xd5200000)) { /* mrs */
        clobber(effects, a64_register_or_zero(word, 0));
    } else if (a64_matches(word, 0x1c000000, 0x10000000)) {
        decode_with_immediate(word, effects);
    } else if (a64_matches(word, 0x0a000000, 0x08000000)) {
        decode_load_or_store(word, effects);
    } else if (a64_matches(word, 0x0e000000, 0x0a000000)) {
        decode_with_registers(word, effects);
    } else if (a64_matches(word, 0xffa0f800, 0x04205000)) { /* addvl, addpl */
        clobber(effects, a64_register_or_sp(word, 0));
    }
}
