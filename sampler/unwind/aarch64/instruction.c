/* The groups and fields are those of the Arm Architecture Reference Manual's "A64 instruction set encoding". */
#include "sampler/unwind/aarch64/instruction.h"

static uint8_t register_or_sp(uint32_t word, unsigned low)
{
    return a64_field(word, low, 5);
}

static uint8_t register_or_zero(uint32_t word, unsigned low)
{
    return a64_field(word, low, 5) == A64_SP ? A64_ZERO : a64_field(word, low, 5);
}

static A64Instruction changes(uint8_t target)
{
    return (A64Instruction){.effect = A64_CHANGES, .target = target};
}

static A64Instruction goes(Flow flow, int64_t instructions)
{
    return (A64Instruction){.flow = flow, .immediate = instructions * A64_BYTES};
}

static A64Instruction decode_branch_to_register(uint32_t word)
{
    static const Flow flows[] = {FLOW_INDIRECT_JUMP, FLOW_INDIRECT_CALL, FLOW_RETURN, FLOW_TRAP};
    Flow flow = a64_field(word, 23, 1) ? FLOW_TRAP : flows[a64_field(word, 21, 2)];
    bool authenticates = a64_field(word, 11, 1);
    return (A64Instruction){.flow = flow,
                            .base = flow == FLOW_RETURN && authenticates ? A64_LINK : register_or_zero(word, 5)};
}

static A64Instruction decode_branch_or_system(uint32_t word)
{
    if (a64_matches(word, 0x7c000000, 0x14000000))
        return goes(word >> 31 ? FLOW_CALL : FLOW_JUMP, a64_signed_field(word, 0, 26));
    int64_t distance;
    if (a64_is_conditional_branch(word, &distance))
        return goes(FLOW_BRANCH, distance);
    if (a64_matches(word, 0xfe000000, 0xd6000000))
        return decode_branch_to_register(word);
    if (a64_matches(word, 0xffe0001f, A64_SYSTEM_CALL))
        return changes(0);
    if (a64_matches(word, 0xff000000, 0xd4000000)) /* brk, hlt */
        return goes(FLOW_TRAP, 0);
    /* The hints, which sign the link register and mark landing pads, change no address. */
    return a64_matches(word, 0xffe00000, 0xd5200000) ? changes(register_or_zero(word, 0)) : (A64Instruction){0};
}

static A64Instruction decode_move_wide(uint32_t word)
{
    enum { INVERTED = 0, ZEROED = 2 };
    unsigned kind = a64_field(word, 29, 2), shift = 16 * a64_field(word, 21, 2);
    uint64_t value = (uint64_t)a64_field(word, 5, 16) << shift, size_mask = word >> 31 ? UINT64_MAX : UINT32_MAX;
    A64Instruction move = {.effect = A64_CONSTANT, .target = register_or_zero(word, 0), .shift = shift};
    move.effect = kind == INVERTED || kind == ZEROED ? A64_CONSTANT : A64_INSERT;
    move.immediate = move.effect == A64_INSERT ? value >> shift : (kind == INVERTED ? ~value : value) & size_mask;
    return move;
}

static A64Instruction decode_with_immediate(uint32_t word)
{
    bool is_wide = word >> 31, subtracts = a64_field(word, 30, 1), sets_flags = a64_field(word, 29, 1);
    if (a64_matches(word, 0x1f000000, 0x10000000)) { /* adr, adrp */
        unsigned shift = is_wide ? 12 : 0;
        return (A64Instruction){.effect = A64_ADDRESS,
                                .target = register_or_zero(word, 0),
                                .shift = shift,
                                .immediate = a64_address_distance(word) * (1 << shift)};
    }
    if (a64_matches(word, 0x1f800000, 0x11000000)) {
        int64_t amount = a64_field(word, 10, 12) << 12 * a64_field(word, 22, 1);
        return (A64Instruction){.effect = is_wide ? A64_ADD : A64_CHANGES,
                                .target = sets_flags ? register_or_zero(word, 0) : register_or_sp(word, 0),
                                .base = register_or_sp(word, 5),
                                .immediate = subtracts ? -amount : amount};
    }
    if (a64_matches(word, 0x1f800000, 0x12800000))
        return decode_move_wide(word);
    bool is_logic = a64_matches(word, 0x1f800000, 0x12000000) && !(subtracts && sets_flags);
    return changes(is_logic ? register_or_sp(word, 0) : register_or_zero(word, 0));
}

static A64Instruction decode_with_registers(uint32_t word)
{
    if (a64_matches(word, 0xffe0ffe0, 0xaa0003e0)) /* mov */
        return (A64Instruction){
            .effect = A64_ADD, .target = register_or_zero(word, 0), .base = register_or_zero(word, 16)};
    if (a64_matches(word, 0xbfe00000, 0x8b200000)) /* The add and sub that can have the stack pointer as an operand. */
        return (A64Instruction){.effect = a64_field(word, 13, 2) == 3 ? A64_ADD_REGISTER : A64_CHANGES,
                                .target = register_or_sp(word, 0),
                                .base = register_or_sp(word, 5),
                                .other = register_or_zero(word, 16),
                                .immediate =
                                    (a64_field(word, 30, 1) ? -1 : 1) * (int64_t)(1 << a64_field(word, 10, 3))};
    if (a64_matches(word, 0x1fe00000, 0x1a400000)) /* ccmp */
        return (A64Instruction){0};
    if (a64_matches(word, 0xffffc01f, 0xdac1001e)) /* pacia and its like, on the link register */
        return (A64Instruction){0};
    return changes(register_or_zero(word, 0));
}

static A64Instruction transfer(uint32_t word, bool loads, bool is_pair)
{
    bool is_vector = a64_field(word, 26, 1);
    return (A64Instruction){.effect = loads ? A64_LOAD : A64_STORE,
                            .target = is_vector ? A64_ZERO : register_or_zero(word, 0),
                            .other = is_vector || !is_pair ? A64_ZERO : register_or_zero(word, 10),
                            .base = register_or_sp(word, 5)};
}

static A64Instruction indexed(A64Instruction access, unsigned mode, int64_t offset)
{
    enum { AFTER = 1, BEFORE = 3 };
    access.immediate = mode == AFTER ? 0 : offset;
    access.base_change = mode == AFTER || mode == BEFORE ? offset : 0;
    return access;
}

static A64Instruction decode_load_or_store(uint32_t word)
{
    unsigned size = word >> 30, operation = a64_field(word, 22, 2);
    bool is_vector = a64_field(word, 26, 1);
    if (a64_matches(word, 0x3a000000, 0x28000000)) {
        A64Instruction pair = transfer(word, operation & 1, true);
        pair.moves_words = !is_vector && size == 2;
        return indexed(pair, a64_field(word, 23, 2),
                       a64_signed_field(word, 15, 7) * (4 << (is_vector ? size : size / 2)));
    }
    if (a64_matches(word, 0xbe000000, 0x0c000000)) /* ld1 and its like */
        return (A64Instruction){.effect = A64_LOAD,
                                .target = A64_ZERO,
                                .other = A64_ZERO,
                                .base = register_or_sp(word, 5),
                                .loses_base = a64_field(word, 23, 1)};
    bool is_scaled = a64_matches(word, 0x3b000000, 0x39000000), is_unscaled = a64_matches(word, 0x3b200000, 0x38000000);
    bool is_by_register = a64_matches(word, 0x3b200c00, 0x38200800);
    if (!is_vector && size == 3 && operation == 2 && (is_scaled || is_unscaled || is_by_register)) /* prfm */
        return (A64Instruction){0};
    /* Literals, exclusives and atomics are all taken for loads. */
    A64Instruction single = transfer(word, operation != 0 || !(is_scaled || is_unscaled || is_by_register), false);
    single.moves_words = !is_vector && size == 3 && (is_scaled || is_unscaled);
    if (is_scaled)
        single.immediate = a64_field(word, 10, 12) << size;
    return is_unscaled ? indexed(single, a64_field(word, 10, 2), a64_signed_field(word, 12, 9)) : single;
}

A64Instruction a64_decode(uint32_t word)
{
    if (word >> 16 == 0) /* udf, which is also what pads sections */
        return goes(FLOW_TRAP, 0);
    if (a64_matches(word, 0x1c000000, 0x10000000))
        return decode_with_immediate(word);
    if (a64_matches(word, 0x1c000000, 0x14000000))
        return decode_branch_or_system(word);
    if (a64_matches(word, 0x0a000000, 0x08000000))
        return decode_load_or_store(word);
    if (a64_matches(word, 0x0e000000, 0x0a000000))
        return decode_with_registers(word);
    if (a64_matches(word, 0xffa0f800, 0x04205000)) /* addvl, addpl */
        return changes(register_or_sp(word, 0));
    /* Other vector instructions can write a general register too, but code that keeps to the ABI restores it. */
    return (A64Instruction){0};
}
