#include <string.h>

#include "base/isa/x86.h"
#include "report/compare/instruction.h"

static const Instruction NEUTRAL = {.work = WORK_NEUTRAL}, SCALAR = {.work = WORK_ON_DATA};

static Instruction packed(const X86Instruction *x86)
{
    return (Instruction){.work = WORK_ON_DATA, .width = WIDTH_128 + x86->vector_length};
}

static Instruction on_lanes(const X86Instruction *x86)
{
    return (Instruction){.work = WORK_ON_LANES, .width = WIDTH_128 + x86->vector_length};
}

static Instruction branch(const X86Instruction *x86)
{
    return (Instruction){.work = x86->immediate < 0 ? WORK_LOOP_END : WORK_NEUTRAL};
}

static Instruction classify_one_byte(const X86Instruction *x86)
{
    unsigned extension = x86->reg & 7;
    switch (x86->opcode) {
    case 0x70 ... 0x7f:
        return branch(x86);
    case 0xd8 ... 0xdf: /* x87 */
        return SCALAR;
    case 0xc2 ... 0xc3:
    case 0xe8 ... 0xeb:
        return (Instruction){.work = WORK_LEAVES};
    case 0xff:
        return (Instruction){.work = extension >= 2 && extension <= 5 ? WORK_LEAVES : WORK_NEUTRAL};
    default:
        return NEUTRAL;
    }
}

static Instruction classify_0f(const X86Instruction *x86)
{
    bool is_packed = x86->prefix <= X86_PREFIX_66, is_mmx = x86->prefix == X86_PREFIX_NONE;
    bool is_wide = x86->vector_length > 0;
    switch (x86->opcode) {
    case 0x10 ... 0x11: /* Moves. Scalar code too copies whole registers. */
    case 0x28 ... 0x29:
    case 0x2b:
        return !is_packed ? (x86->in_memory ? SCALAR : NEUTRAL) : is_wide || x86->in_memory ? packed(x86) : NEUTRAL;
    case 0x6f:
    case 0x7f:
        return !is_mmx && (is_wide || x86->in_memory) ? packed(x86) : NEUTRAL;
    case 0x54 ... 0x57: /* Logic, with which scalar code makes zeros, signs and choices. */
    case 0xef:
        return is_wide ? packed(x86) : NEUTRAL;
    case 0x12 ... 0x17:
    case 0x70:
    case 0x7c ... 0x7d:
    case 0xc6:
        return on_lanes(x86);
    case 0x73: /* Shifts, of the whole register if the extension is odd. */
        return is_mmx ? NEUTRAL : x86->reg & 1 ? on_lanes(x86) : packed(x86);
    case 0x2a: /* Conversions and comparisons of one number. */
    case 0x2c ... 0x2f:
        return SCALAR;
    case 0x51 ... 0x53: /* Arithmetic and comparisons. */
    case 0x58 ... 0x5a:
    case 0x5c ... 0x5f:
    case 0xc2:
        return is_packed ? packed(x86) : SCALAR;
    case 0x50:
    case 0x5b:
        return packed(x86);
    case 0x60 ... 0x6d: /* Integers. */
    case 0x71 ... 0x72:
    case 0x74 ... 0x76:
    case 0xd0 ... 0xd5:
    case 0xd7 ... 0xee:
    case 0xf0 ... 0xfe:
        return is_mmx ? NEUTRAL : packed(x86);
    case 0x80 ... 0x8f:
        return branch(x86);
    default:
        return NEUTRAL;
    }
}

static Instruction classify_0f38(const X86Instruction *x86)
{
    if (!x86->has_vector_prefix)
        return x86->prefix == X86_PREFIX_66 && x86->opcode < 0x80 ? packed(x86) : NEUTRAL;
    switch (x86->opcode) {
    case 0x99 ... 0x9f: /* Fused multiply-add. */
    case 0xa9 ... 0xaf:
    case 0xb9 ... 0xbf:
        return x86->opcode % 2 ? SCALAR : packed(x86);
    case 0x43: /* AVX-512's exponents and reciprocals. */
    case 0x4d:
    case 0x4f:
    case 0xcb:
    case 0xcd:
        return SCALAR;
    case 0x49: /* Tiles, and general registers. */
    case 0x4b:
    case 0xe0 ... 0xff:
        return NEUTRAL;
    default:
        return packed(x86);
    }
}

static Instruction classify_0f3a(const X86Instruction *x86)
{
    static const uint8_t scalar[] = {0x0a, 0x0b, 0x27, 0x51, 0x55, 0x57, 0x67, 0x6a,
                                     0x6b, 0x6e, 0x6f, 0x7a, 0x7b, 0x7e, 0x7f};
    static const uint8_t lanes[] = {0x00, 0x01, 0x03, 0x04, 0x05, 0x06, 0x0f, 0x14, 0x15, 0x16,
                                    0x17, 0x19, 0x1b, 0x20, 0x21, 0x22, 0x39, 0x3b, 0x46};
    uint8_t opcode = x86->opcode;
    bool is_blend = opcode == 0x4a || opcode == 0x4b, is_on_masks = opcode >= 0x30 && opcode <= 0x33;
    if (x86->prefix != X86_PREFIX_66 || is_on_masks || (is_blend && x86->vector_length == 0))
        return NEUTRAL;
    return memchr(scalar, opcode, sizeof scalar) ? SCALAR
           : memchr(lanes, opcode, sizeof lanes) ? on_lanes(x86)
                                                 : packed(x86);
}

bool instruction_decode_x86_64(const uint8_t *code, size_t size, Instruction *instruction)
{
    X86Instruction x86;
    if (!x86_decode(code, size, &x86))
        return false;
    *instruction = x86.map == X86_MAP_ONE_BYTE                              ? classify_one_byte(&x86)
                   : x86.map == X86_MAP_0F || x86.map == X86_MAP_HALF       ? classify_0f(&x86)
                   : x86.map == X86_MAP_0F38 || x86.map == X86_MAP_HALF_FMA ? classify_0f38(&x86)
                   : x86.map == X86_MAP_0F3A                                ? classify_0f3a(&x86)
                                                                            : NEUTRAL;
    instruction->length = x86.length;
    return true;
}
