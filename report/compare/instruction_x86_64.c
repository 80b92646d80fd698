#include <string.h>

#include "report/compare/instruction.h"

enum { LONGEST_INSTRUCTION = 15, LONGEST_HEAD = 8 };
typedef enum { PREFIX_NONE, PREFIX_66, PREFIX_F3, PREFIX_F2 } Prefix; /* In the order of VEX's pp field. */
typedef enum { MAP_ONE_BYTE, MAP_0F, MAP_0F38, MAP_0F3A, MAP_HALF = 5, MAP_HALF_FMA } OpcodeMap;

/* What follows each opcode: nothing (.); ModRM alone (m), with an 8-bit (b) or full (v) immediate, or with one if it is
 * a test (t, T); an immediate of 1 to 4 or 8 bytes, of the operand's size up to 4 (z) or up to 8 (q). */
static const char ONE_BYTE_OPERANDS[] = "mmmm1z..mmmm1z.." /* 0 */ "mmmm1z..mmmm1z.."
                                        "mmmm1z..mmmm1z.." /* 2 */ "mmmm1z..mmmm1z.."
                                        "................" /* 4 */ "................"
                                        "...m....zv1b...." /* 6 */ "1111111111111111"
                                        "bv.bmmmmmmmmmmmm" /* 8 */ "................"
                                        "8888....1z......" /* a */ "11111111qqqqqqqq"
                                        "bb2...bv3.2..1.." /* c */ "mmmm....mmmmmmmm"
                                        "1111111144.1...." /* e */ "......tT......mm";
static const char OPERANDS_IN_0F[] = "mmmm.........m.b" /* 0 */ "mmmmmmmmmmmmmmmm"
                                     "mmmm....mmmmmmmm" /* 2 */ "................"
                                     "mmmmmmmmmmmmmmmm" /* 4 */ "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm" /* 6 */ "bbbbmmm.mmmmmmmm"
                                     "4444444444444444" /* 8 */ "mmmmmmmmmmmmmmmm"
                                     "...mbm.....mbmmm" /* a */ "mmmmmmmmmmbmmmmm"
                                     "mmbmbbbm........" /* c */ "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm" /* e */ "mmmmmmmmmmmmmmmm";

typedef struct {
    OpcodeMap map;
    Prefix prefix;
    bool is_legacy, has_64_bit_operand;
    VectorWidth width; /* If it proves to be packed. */
    const uint8_t *opcode;
} Head;

static Head read_head(const uint8_t *at)
{
    static const uint8_t other_prefixes[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x67, 0xf0};
    Head head = {.width = WIDTH_128};
    for (;; at++) {
        if (*at == 0xf2 || *at == 0xf3)
            head.prefix = *at == 0xf2 ? PREFIX_F2 : PREFIX_F3;
        else if (*at == 0x66)
            head.prefix = head.prefix ? head.prefix : PREFIX_66;
        else if ((*at & 0xf0) == 0x40)
            head.has_64_bit_operand = *at & 8;
        else if (!memchr(other_prefixes, *at, sizeof other_prefixes))
            break;
    }

    if (*at == 0xc5 || *at == 0xc4) {
        head.map = *at == 0xc5 ? MAP_0F : at[1] & 0x1f;
        at += *at == 0xc5 ? 1 : 2;
        head.prefix = *at & 3;
        head.width += *at++ >> 2 & 1;
    } else if (*at == 0x62) {
        /* Between registers, the broadcast bit turns the length into a rounding mode, and implies the full width. */
        bool rounds = (at[3] & 0x10) && at[5] >= 0xc0;
        unsigned length = at[3] >> 5 & 3;
        head.map = at[1] & 7;
        head.prefix = at[2] & 3;
        head.width = rounds || length >= 2 ? WIDTH_512 : WIDTH_128 + length;
        at += 4;
    } else if (*at == 0x0f) {
        head.is_legacy = true;
        head.map = at[1] == 0x38 ? MAP_0F38 : at[1] == 0x3a ? MAP_0F3A : MAP_0F;
        at += head.map == MAP_0F ? 1 : 2;
    }
    head.opcode = at;
    return head;
}

static unsigned modrm_length(const uint8_t *modrm)
{
    unsigned mode = *modrm >> 6, has_index = mode != 3 && (*modrm & 7) == 4;
    bool has_no_base = mode == 0 && (modrm[has_index] & 7) == 5;
    return 1 + has_index + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

static unsigned operands_length(const Head *head)
{
    const uint8_t *modrm = head->opcode + 1;
    unsigned full = head->prefix == PREFIX_66 && !head->has_64_bit_operand ? 2 : 4;
    int form = head->map == MAP_ONE_BYTE ? ONE_BYTE_OPERANDS[*head->opcode]
               : head->map == MAP_0F     ? OPERANDS_IN_0F[*head->opcode]
               : head->map == MAP_0F3A   ? 'b'
                                         : 'm';
    if (form == 't' || form == 'T')
        form = (*modrm >> 3 & 7) >= 2 ? 'm' : form == 't' ? 'b' : 'v';
    if (form == 'm' || form == 'b' || form == 'v')
        return modrm_length(modrm) + (form == 'm' ? 0 : form == 'b' ? 1 : full);
    if (form == 'z' || form == 'q')
        return form == 'q' && head->has_64_bit_operand ? 8 : full;
    return form == '.' ? 0 : form - '0';
}

static const Instruction NEUTRAL = {.work = WORK_NEUTRAL}, SCALAR = {.work = WORK_ON_DATA};

static Instruction packed(const Head *head)
{
    return (Instruction){.work = WORK_ON_DATA, .width = head->width};
}

static Instruction on_lanes(const Head *head)
{
    return (Instruction){.work = WORK_ON_LANES, .width = head->width};
}

static Instruction branch(uint8_t highest_offset_byte)
{
    return (Instruction){.work = highest_offset_byte >= 0x80 ? WORK_LOOP_END : WORK_NEUTRAL};
}

static Instruction classify_one_byte(const Head *head)
{
    unsigned extension = head->opcode[1] >> 3 & 7;
    switch (*head->opcode) {
    case 0x70 ... 0x7f:
        return branch(head->opcode[1]);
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

static Instruction classify_0f(const Head *head)
{
    bool is_packed = head->prefix <= PREFIX_66, is_wide = head->width > WIDTH_128, is_mmx = head->prefix == PREFIX_NONE;
    bool uses_memory = head->opcode[1] < 0xc0;
    switch (*head->opcode) {
    case 0x10 ... 0x11: /* Moves. Scalar code too copies whole registers. */
    case 0x28 ... 0x29:
    case 0x2b:
        return !is_packed ? (uses_memory ? SCALAR : NEUTRAL) : is_wide || uses_memory ? packed(head) : NEUTRAL;
    case 0x6f:
    case 0x7f:
        return !is_mmx && (is_wide || uses_memory) ? packed(head) : NEUTRAL;
    case 0x54 ... 0x57: /* Logic, with which scalar code makes zeros, signs and choices. */
    case 0xef:
        return is_wide ? packed(head) : NEUTRAL;
    case 0x12 ... 0x17:
    case 0x70:
    case 0x7c ... 0x7d:
    case 0xc6:
        return on_lanes(head);
    case 0x73: /* Shifts, of the whole register if the extension is odd. */
        return is_mmx ? NEUTRAL : head->opcode[1] & 8 ? on_lanes(head) : packed(head);
    case 0x2a: /* Conversions and comparisons of one number. */
    case 0x2c ... 0x2f:
        return SCALAR;
    case 0x51 ... 0x53: /* Arithmetic and comparisons. */
    case 0x58 ... 0x5a:
    case 0x5c ... 0x5f:
    case 0xc2:
        return is_packed ? packed(head) : SCALAR;
    case 0x50:
    case 0x5b:
        return packed(head);
    case 0x60 ... 0x6d: /* Integers. */
    case 0x71 ... 0x72:
    case 0x74 ... 0x76:
    case 0xd0 ... 0xd5:
    case 0xd7 ... 0xee:
    case 0xf0 ... 0xfe:
        return is_mmx ? NEUTRAL : packed(head);
    case 0x80 ... 0x8f:
        return branch(head->opcode[4]);
    default:
        return NEUTRAL;
    }
}

static Instruction classify_0f38(const Head *head)
{
    if (head->is_legacy)
        return head->prefix == PREFIX_66 && *head->opcode < 0x80 ? packed(head) : NEUTRAL;
    switch (*head->opcode) {
    case 0x99 ... 0x9f: /* Fused multiply-add. */
    case 0xa9 ... 0xaf:
    case 0xb9 ... 0xbf:
        return *head->opcode % 2 ? SCALAR : packed(head);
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
        return packed(head);
    }
}

static Instruction classify_0f3a(const Head *head)
{
    static const uint8_t scalar[] = {0x0a, 0x0b, 0x27, 0x51, 0x55, 0x57, 0x67, 0x6a,
                                     0x6b, 0x6e, 0x6f, 0x7a, 0x7b, 0x7e, 0x7f};
    static const uint8_t lanes[] = {0x00, 0x01, 0x03, 0x04, 0x05, 0x06, 0x0f, 0x14, 0x15, 0x16,
                                    0x17, 0x19, 0x1b, 0x20, 0x21, 0x22, 0x39, 0x3b, 0x46};
    uint8_t opcode = *head->opcode;
    bool is_blend = opcode == 0x4a || opcode == 0x4b, is_on_masks = opcode >= 0x30 && opcode <= 0x33;
    if (head->prefix != PREFIX_66 || is_on_masks || (is_blend && head->width == WIDTH_128))
        return NEUTRAL;
    return memchr(scalar, opcode, sizeof scalar) ? SCALAR
           : memchr(lanes, opcode, sizeof lanes) ? on_lanes(head)
                                                 : packed(head);
}

bool instruction_decode_x86_64(const uint8_t *code, size_t size, Instruction *instruction)
{
    uint8_t padded[LONGEST_INSTRUCTION + 2 * LONGEST_HEAD] = {0};
    memcpy(padded, code, size < LONGEST_INSTRUCTION ? size : LONGEST_INSTRUCTION);
    Head head = read_head(padded);
    *instruction = head.map == MAP_ONE_BYTE                           ? classify_one_byte(&head)
                   : head.map == MAP_0F || head.map == MAP_HALF       ? classify_0f(&head)
                   : head.map == MAP_0F38 || head.map == MAP_HALF_FMA ? classify_0f38(&head)
                   : head.map == MAP_0F3A                             ? classify_0f3a(&head)
                                                                      : NEUTRAL;
    instruction->length = head.opcode + 1 - padded + operands_length(&head);
    return instruction->length <= size;
}
