#include "base/isa/a64.h"

enum { NONE = ISA_NO_REGISTER, RD = 0, RN = 5, RA = 10, RM = 16 };
/* All but x19 to x29, sp and v8 to v15. */
static const uint64_t WRITTEN_BY_CALLS = UINT64_C(0xffff00ff4007ffff);

static uint64_t bit_of(uint8_t place)
{
    return place < ISA_REGISTERS ? UINT64_C(1) << place : 0;
}

static uint64_t vector_bit(uint32_t word, unsigned low)
{
    return UINT64_C(1) << (ISA_FIRST_VECTOR_BIT + a64_field(word, low, 5));
}

static void update(IsaDataFlow *data, uint8_t place, unsigned bits, IsaFormula value)
{
    isa_add_update(data, place, bits, value);
    data->reads |= bit_of(value.base) | bit_of(value.index) | bit_of(value.factor);
    data->writes |= bit_of(place);
}

static void step(IsaDataFlow *data, uint8_t reg, int64_t amount)
{
    update(data, reg, 64, isa_formula(reg, NONE, 0, amount));
}

/* `option` is as in an extended register. A narrow index that has no sign is taken to be small. */
static IsaFormula extended_sum(uint32_t word, int64_t scale)
{
    IsaFormula sum = isa_formula(a64_register_or_sp(word, RN), a64_register_or_zero(word, RM), scale, 0);
    sum.index_bits = a64_field(word, 13, 2) == 2 ? 32 : 0;
    return sum;
}

/* An add or a sub, which may set the flags. `target` is the destination of one that does not. */
static void add_sum(uint32_t word, uint8_t target, IsaFormula sum, IsaDataFlow *data)
{
    unsigned bits = word >> 31 ? 64 : 32;
    data->compares = a64_field(word, 29, 1);
    update(data, data->compares ? a64_register_or_zero(word, RD) : target, bits, sum);
    if (data->compares)
        update(data, ISA_COMPARISON, bits, sum);
}

/* Of the bit-field moves, those that shift left or extend a word: lsl, sxtw, sbfiz and ubfiz. */
static bool add_shift(uint32_t word, IsaDataFlow *data)
{
    unsigned bits = word >> 31 ? 64 : 32, rotation = a64_field(word, 16, 6), last = a64_field(word, 10, 6);
    unsigned shift = (bits - rotation) % bits;
    if (a64_field(word, 29, 1) || rotation >= bits || shift >= 63 || (rotation && last >= rotation) ||
        (last != 31 && last + 1 != rotation))
        return false;
    IsaFormula value = isa_formula(NONE, a64_register_or_zero(word, RN), INT64_C(1) << shift, 0);
    value.index_bits = last == 31 ? 32 : 0;
    update(data, a64_register_or_zero(word, RD), bits, value);
    return true;
}

static bool add_integer_updates(uint32_t word, IsaDataFlow *data)
{
    uint8_t target = a64_register_or_zero(word, RD), first = a64_register_or_zero(word, RN);
    uint8_t second = a64_register_or_zero(word, RM);
    unsigned bits = word >> 31 ? 64 : 32;
    int64_t sign = a64_field(word, 30, 1) ? -1 : 1;
    if (a64_matches(word, 0x1f800000, 0x11000000)) { /* add and sub of a constant */
        int64_t amount = a64_field(word, 10, 12) << 12 * a64_field(word, 22, 1);
        add_sum(word, a64_register_or_sp(word, RD), isa_formula(a64_register_or_sp(word, RN), NONE, 0, sign * amount),
                data);
    } else if (a64_matches(word, 0x1fe08000, 0x0b000000)) { /* of a register that is shifted left */
        add_sum(word, target, isa_formula(first, second, sign * (INT64_C(1) << a64_field(word, 10, 5)), 0), data);
    } else if (a64_matches(word, 0x1fe04000, 0x0b204000)) { /* of an extended register */
        add_sum(word, a64_register_or_sp(word, RD), extended_sum(word, sign * (1 << a64_field(word, 10, 3))), data);
    } else if (a64_matches(word, 0x7f400000, 0x1b000000)) { /* madd, msub and their long forms */
        update(data, target, bits,
               (IsaFormula){a64_register_or_zero(word, RA), first, second, a64_field(word, 21, 1) ? 32 : 0,
                            second == NONE ? 0 : 1 - 2 * (int64_t)a64_field(word, 15, 1), 0});
    } else if (a64_matches(word, 0x1f800000, 0x13000000)) {
        return add_shift(word, data);
    } else { /* Moves and addresses are as for unwinding. */
        IsaEffects effects = {0};
        a64_effects(word, &(IsaInstruction){0}, &effects);
        const IsaEffect *effect = effects.list;
        if (effect->kind != EFFECT_SET)
            return false;
        update(data, effect->reg, effect->bits,
               isa_formula(effect->sum.base, effect->sum.index, effect->sum.scale, effect->sum.offset));
    }
    return true;
}

static void add_integer_work(uint32_t word, IsaDataFlow *data)
{
    if (add_integer_updates(word, data))
        return;
    bool is_ccmp = a64_matches(word, 0x1fe00000, 0x1a400000), has_constant = a64_matches(word, 0x1c000000, 0x10000000);
    data->divides = a64_matches(word, 0x7fe0f800, 0x1ac00800);
    data->compares = a64_field(word, 29, 1);
    data->writes = is_ccmp ? 0 : bit_of(a64_register_or_zero(word, RD));
    /* Some of those with a constant keep a part of their destination. */
    data->reads = bit_of(a64_register_or_zero(word, RN)) | bit_of(a64_register_or_zero(word, has_constant ? RD : RM));
}

/* The `count` registers of `bytes` each that are loaded or stored at `address`. */
static void transfer(uint32_t word, unsigned count, unsigned bytes, IsaFormula address, IsaDataFlow *data)
{
    bool is_vector = a64_field(word, 26, 1), extends = count == 1 ? a64_field(word, 23, 1) : a64_field(word, 30, 1);
    data->stores = !data->loads;
    data->has_address = true;
    data->bytes = (uint16_t)(count * bytes);
    data->element_bytes = count == 2 && bytes <= sizeof(uint64_t) ? (uint8_t)bytes : 0;
    data->address = address;
    data->reads |= bit_of(address.base) | bit_of(address.index);
    for (unsigned i = 0; i < count; i++) {
        uint8_t reg = a64_register_or_zero(word, i ? RA : RD), memory = (uint8_t)(ISA_MEMORY + i);
        IsaFormula value = isa_formula(NONE, data->loads ? memory : reg, 1, 0);
        value.index_bits = extends ? (uint8_t)(8 * bytes) : 0;
        if (is_vector)
            *(data->loads ? &data->writes : &data->reads) |= vector_bit(word, i ? RA : RD);
        else
            update(data, data->loads ? reg : memory, data->loads ? 64 : 8 * bytes, value);
    }
}

/* `mode` is as encoded: the base moves after the access if it is 1, and before it if it is 3. */
static void transfer_and_move(uint32_t word, unsigned count, unsigned bytes, int64_t offset, unsigned mode,
                              IsaDataFlow *data)
{
    uint8_t base = a64_register_or_sp(word, RN);
    transfer(word, count, bytes, isa_formula(base, NONE, 0, mode == 1 ? 0 : offset), data);
    if (mode & 1)
        step(data, base, offset);
}

/* ld1 to ld4, and their stores. */
static void transfer_structures(uint32_t word, IsaDataFlow *data)
{
    static const uint8_t WHOLE_REGISTERS[16] = {[0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2};
    unsigned kind = a64_field(word, 14, 2), size = a64_field(word, 10, 2);
    unsigned lanes = (a64_field(word, 13, 1) << 1 | a64_field(word, 21, 1)) + 1;
    unsigned bytes = a64_field(word, 24, 1) ? lanes << (kind == 3 ? size : kind + (kind == 2 && size == 1))
                                            : WHOLE_REGISTERS[a64_field(word, 12, 4)] * (8U << a64_field(word, 30, 1));
    uint8_t base = a64_register_or_sp(word, RN), amount = a64_register_or_zero(word, RM);
    transfer(word, 1, bytes, isa_formula(base, NONE, 0, 0), data);
    if (a64_field(word, 23, 1))
        update(data, base, 64, isa_formula(base, amount, 1, amount == NONE ? bytes : 0));
}

static void add_access(uint32_t word, IsaDataFlow *data)
{
    unsigned size = word >> 30, operation = a64_field(word, 22, 2);
    bool is_vector = a64_field(word, 26, 1), is_single = a64_matches(word, 0x3a000000, 0x38000000);
    unsigned bytes = is_vector && operation > 1 ? 16 : 1U << size;
    bool is_atomic = a64_matches(word, 0x3b200000, 0x38200000) && a64_field(word, 10, 2) != 2;
    data->loads = is_single && !is_vector ? operation != 0 : operation & 1;
    if (is_single && !is_vector && !is_atomic && size == 3 && operation == 2) { /* prfm */
        data->loads = false;
    } else if (a64_matches(word, 0x3a000000, 0x28000000)) {
        bytes = 4U << (is_vector ? size : size / 2);
        transfer_and_move(word, 2, bytes, a64_signed_field(word, 15, 7) * bytes, a64_field(word, 23, 2), data);
    } else if (a64_matches(word, 0xbe000000, 0x0c000000)) {
        transfer_structures(word, data);
    } else if (a64_matches(word, 0x3b000000, 0x39000000)) {
        transfer_and_move(word, 1, bytes, (int64_t)a64_field(word, 10, 12) * bytes, 0, data);
    } else if (a64_matches(word, 0x3b200000, 0x38000000)) {
        transfer_and_move(word, 1, bytes, a64_signed_field(word, 12, 9), a64_field(word, 10, 2), data);
    } else if (is_single && !is_atomic) {
        transfer(word, 1, bytes, extended_sum(word, a64_field(word, 12, 1) ? bytes : 1), data);
    } else { /* Literals, which never move; exclusives and atomics. */
        data->loads = data->stores = !a64_matches(word, 0x3b000000, 0x18000000);
        data->writes = is_vector ? vector_bit(word, RD) : bit_of(a64_register_or_zero(word, RD));
    }
}

static void add_scalar_floating_work(uint32_t word, IsaDataFlow *data)
{
    uint64_t first = vector_bit(word, RN), second = vector_bit(word, RM);
    unsigned operation = a64_field(word, 12, 4);
    data->element_bytes = a64_field(word, 22, 1) ? 8 : 4;
    if (a64_field(word, 24, 1)) { /* fmadd and its kin */
        data->reads = first | second | vector_bit(word, RA);
        data->addends = a64_field(word, 21, 1) ? 0 : vector_bit(word, RA) & ~(first | second);
        data->is_floating = true;
    } else if (a64_matches(word, 0x00200c00, 0x00200800)) { /* of two numbers */
        data->reads = first | second;
        data->addends = first == second ? 0 : operation == 2 ? first | second : operation == 3 ? first : 0;
        data->divides = operation == 1;
        data->is_floating = true;
    } else if (a64_matches(word, 0x00207c00, 0x00204000)) { /* of one number */
        data->reads = first;
        data->addends = a64_field(word, 15, 6) == 0 ? first : 0;
        data->is_floating = data->takes_root = a64_field(word, 15, 6) == 3;
    } else if (a64_matches(word, 0x00203c00, 0x00202000)) { /* fcmp */
        data->compares = true;
        data->writes = 0;
    } else if (!a64_field(word, 21, 1) || !a64_field(word, 10, 6)) { /* to or from a general register */
        bool is_to_vector = a64_field(word, 17, 2) == 1 || a64_field(word, 16, 3) == 7;
        data->reads = is_to_vector ? bit_of(a64_register_or_zero(word, RN)) : first;
        data->writes = is_to_vector ? data->writes : bit_of(a64_register_or_zero(word, RD));
    }
}

static void add_neon_work(uint32_t word, IsaDataFlow *data)
{
    bool is_by_three = a64_matches(word, 0x9f200400, 0x0e200400), is_logic = a64_matches(word, 0x9f20fc00, 0x0e201c00);
    data->reads = vector_bit(word, RD) | vector_bit(word, RN) | vector_bit(word, RM);
    data->writes = vector_bit(word, RD);
    if (a64_matches(word, 0x5e000000, 0x1e000000)) {
        add_scalar_floating_work(word, data);
    } else if (a64_matches(word, 0xbfe0ec00, 0x0e002c00)) { /* smov, umov */
        data->writes = bit_of(a64_register_or_zero(word, RD));
    } else {
        data->divides = a64_matches(word, 0xbfa0fc00, 0x2e20fc00);
        data->takes_root = a64_matches(word, 0xbfbffc00, 0x2ea1f800);
        data->is_floating = data->takes_root || (is_by_three && a64_field(word, 14, 2) == 3) ||
                            a64_matches(word, 0xbf803400, 0x0f801000); /* fmla, fmls and fmul by one element */
        if (data->is_floating || (is_by_three && !is_logic))
            data->element_bytes = data->is_floating ? 4 << a64_field(word, 22, 1) : 1 << a64_field(word, 22, 2);
    }
}

/* Contiguous ld1 and st1 of whole elements have an address. Other accesses have none. */
static void add_sve_access(uint32_t word, unsigned vector_bytes, IsaDataFlow *data)
{
    unsigned size = a64_field(word, 23, 2), form = a64_field(word, 13, 3);
    uint8_t base = a64_register_or_sp(word, RN);
    data->stores = word >> 29 == 7;
    data->loads = !data->stores;
    data->bytes = (uint16_t)vector_bytes;
    bool has_constant = form == (data->stores ? 7 : 5) && !a64_field(word, 20, 1);
    data->has_address = word >> 29 & 1 && size == a64_field(word, 21, 2) && (form == 2 || has_constant);
    data->element_bytes = data->has_address ? 1 << size : 0;
    data->address = has_constant ? isa_formula(base, NONE, 0, a64_signed_field(word, 16, 4) * vector_bytes)
                                 : isa_formula(base, a64_register_or_zero(word, RM), 1 << size, 0);
}

static void add_sve_work(uint32_t word, VectorWidth width, IsaDataFlow *data)
{
    unsigned vector_bytes = 8U << width;
    if (word >> 31) {
        add_sve_access(word, vector_bytes, data);
    } else if (a64_matches(word, 0xff30fbe0, 0x0430e3e0)) { /* incb to incd, decb to decd */
        int64_t amount = (vector_bytes >> a64_field(word, 22, 2)) * (int64_t)(a64_field(word, 16, 4) + 1);
        step(data, a64_register_or_zero(word, RD), a64_field(word, 10, 1) ? -amount : amount);
    } else if (a64_matches(word, 0xff20e000, 0x25200000)) { /* whilelo and its kin */
        data->compares = true;
        update(data, ISA_COMPARISON, a64_field(word, 12, 1) ? 64 : 32,
               isa_formula(a64_register_or_zero(word, RN), a64_register_or_zero(word, RM), -1, 0));
    } else {
        bool counts = a64_matches(word, 0xff20e000, 0x0420e000) || a64_matches(word, 0xff20f000, 0x04205000) ||
                      a64_matches(word, 0xff30c000, 0x25208000) || a64_matches(word, 0xff3ee000, 0x0520a000);
        data->writes = counts ? bit_of(a64_register_or_sp(word, RD)) : vector_bit(word, RD);
        data->compares = word >> 25 == 0x12 || word >> 24 == 0x65;
        data->divides = a64_matches(word, 0xff3ee000, 0x650c8000) || a64_matches(word, 0xff3ce000, 0x04140000);
        data->takes_root = a64_matches(word, 0xff3fe000, 0x650da000);
    }
}

void a64_data_flow(uint32_t word, VectorWidth sve_width, const IsaInstruction *instruction, IsaDataFlow *data)
{
    data->work = a64_work(word, sve_width);
    if (isa_is_call(instruction) || instruction->purpose == PURPOSE_SYSTEM_CALL) {
        data->writes = WRITTEN_BY_CALLS;
        data->compares = true;
    } else if (a64_matches(word, 0x7c000000, 0x34000000)) { /* cbz and tbz, which need no flags */
        data->compares = true;
        if (!a64_field(word, 25, 1))
            update(data, ISA_COMPARISON, word >> 31 ? 64 : 32, isa_formula(a64_register_or_zero(word, RD), NONE, 0, 0));
    } else if (a64_matches(word, 0xffe00000, 0xd5200000)) { /* mrs */
        data->writes = bit_of(a64_register_or_zero(word, RD));
    } else if (a64_matches(word, 0x1e000000, 0x04000000)) {
        add_sve_work(word, sve_width, data);
    } else if (a64_matches(word, 0x0a000000, 0x08000000)) {
        add_access(word, data);
    } else if (a64_matches(word, 0x0e000000, 0x0e000000)) {
        add_neon_work(word, data);
    } else if (a64_matches(word, 0x1c000000, 0x10000000) || a64_matches(word, 0x0e000000, 0x0a000000)) {
        add_integer_work(word, data);
    }
}
