#include "base/isa/a64.h"

static const IsaWork NEUTRAL = {.kind = WORK_NEUTRAL}, SCALAR = {.kind = WORK_ON_DATA};

static IsaWork classify_vector_access(uint32_t word)
{
    bool is_structure = a64_matches(word, 0xbe000000, 0x0c000000), is_pair = a64_matches(word, 0x38000000, 0x28000000);
    if (is_structure && a64_matches(word, 0x01000000, 0x01000000)) /* One lane, or a copy in each. */
        return (IsaWork){.kind = WORK_ON_LANES, .width = WIDTH_128};
    if (is_structure)
        return word >> 30 & 1 ? (IsaWork){.kind = WORK_ON_DATA, .width = WIDTH_128} : NEUTRAL;
    bool is_literal = a64_matches(word, 0x38000000, 0x18000000);
    bool is_whole = is_pair || is_literal ? word >> 31 : word >> 23 & 1;
    return is_whole ? (IsaWork){.kind = WORK_ON_DATA, .width = WIDTH_128} : SCALAR;
}

static IsaWork classify_neon(uint32_t word)
{
    bool is_pairwise_sum = a64_matches(word, 0xdf3e0c00, 0x5e300800),
         is_lane_copy = a64_matches(word, 0x8fe08400, 0x0e000400);
    bool is_across = a64_matches(word, 0x9f3e0c00, 0x0e300800), is_shuffle = a64_matches(word, 0x9f208400, 0x0e000000);
    if (is_pairwise_sum || is_lane_copy || is_across || is_shuffle)
        return (IsaWork){.kind = WORK_ON_LANES, .width = WIDTH_128};
    /* Scalar code too copies registers, and makes constants, signs and choices in them. */
    bool is_logic = a64_matches(word, 0x9f20fc00, 0x0e201c00), is_constant = a64_matches(word, 0x9ff80400, 0x0f000400);
    bool is_move = a64_matches(word, 0xff3ffc00, 0x1e204000) || a64_matches(word, 0xff201c00, 0x1e201000) ||
                   a64_matches(word, 0x7f26fc00, 0x1e260000);
    if (is_logic || is_constant || is_move)
        return NEUTRAL;
    if (word >> 28 & 1)
        return SCALAR;
    /* Half a vector register does not count as vector code, nor does MMX on x86-64. */
    return word >> 30 & 1 ? (IsaWork){.kind = WORK_ON_DATA, .width = WIDTH_128} : NEUTRAL;
}

static IsaWork classify_sve(uint32_t word, VectorWidth width)
{
    bool counts = a64_matches(word, 0xff20c000, 0x0420c000) || a64_matches(word, 0xff20f000, 0x04205000);
    bool is_on_predicates = word >> 24 == 0x25 && (word >> 21 & 1 ? (word >> 14 & 3) != 3 : word >> 14 & 1);
    if (counts || is_on_predicates)
        return NEUTRAL;
    return (IsaWork){.kind = word >> 24 == 0x05 ? WORK_ON_LANES : WORK_ON_DATA, .width = width};
}

IsaWork a64_work(uint32_t word, VectorWidth sve_width)
{
    if (a64_matches(word, 0x1e000000, 0x04000000))
        return classify_sve(word, sve_width);
    if (a64_matches(word, 0x0e000000, 0x0c000000))
        return classify_vector_access(word);
    if (a64_matches(word, 0x0e000000, 0x0e000000))
        return classify_neon(word);
    return NEUTRAL;
}
