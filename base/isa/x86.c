#include "base/isa/x86.h"

#include <glib.h>

/* What follows each opcode, 16 to a row. Capitals have a ModRM byte.
 *   . M  nothing more   b B  1 byte   w  2 bytes   e  3 bytes   d  4 bytes   z Z  2 or 4, by operand size
 *   v  2, 4 or 8        a  an address      G  as B or Z for test, else as M      p  a prefix      x  invalid */
static const char ONE_BYTE_FORMS[] = "MMMMbzxxMMMMbzxx"
                                     "MMMMbzxxMMMMbzxx"
                                     "MMMMbzpxMMMMbzpx"
                                     "MMMMbzpxMMMMbzpx"
                                     "pppppppppppppppp"
                                     "................"
                                     "xxxMppppzZbB...."
                                     "bbbbbbbbbbbbbbbb"
                                     "BZxBMMMMMMMMMMMM"
                                     "..........x....."
                                     "aaaa....bz......"
                                     "bbbbbbbbvvvvvvvv"
                                     "BBw.xxBZe.w..bx."
                                     "MMMMxxx.MMMMMMMM"
                                     "bbbbbbbbddxb...."
                                     "p.pp..GG......MM";
static const char TWO_BYTE_FORMS[] = "MMMMx.....x.xM.B"
                                     "MMMMMMMMMMMMMMMM"
                                     "MMMMxxxxMMMMMMMM"
                                     "......x.xxxxxxxx"
                                     "MMMMMMMMMMMMMMMM"
                                     "MMMMMMMMMMMMMMMM"
                                     "MMMMMMMMMMMMMMMM"
                                     "BBBBMMM.MMxxMMMM"
                                     "dddddddddddddddd"
                                     "MMMMMMMMMMMMMMMM"
                                     "...MBMxx...MBMMM"
                                     "MMMMMMMMMMBMMMMM"
                                     "MMBMBBBM........"
                                     "MMMMMMMMMMMMMMMM"
                                     "MMMMMMMMMMMMMMMM"
                                     "MMMMMMMMMMMMMMMM";

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
enum { MAP_XOP_BYTE = 8, MAP_XOP_WORD = 10 };
enum { LONGEST_INSTRUCTION = 15 };

typedef struct {
    const uint8_t *code;
    size_t available, position;
    uint8_t rex;
    bool short_operands, short_addresses;
} Cursor;

/* Signed and little-endian. Past the end it reads zeros, and the position shows that. */
static int64_t take(Cursor *cursor, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++, cursor->position++)
        if (cursor->position < cursor->available)
            value |= (uint64_t)cursor->code[cursor->position] << 8 * i;
    if (size > 0 && size < 8 && value >> (8 * size - 1))
        value |= UINT64_MAX << 8 * size;
    return value;
}

static uint8_t peek(const Cursor *cursor, size_t ahead)
{
    return cursor->position + ahead < cursor->available ? cursor->code[cursor->position + ahead] : 0;
}

/* Returns the first byte that is no prefix. */
static uint8_t take_prefixes(Cursor *cursor, X86Instruction *instruction)
{
    for (;;) {
        uint8_t byte = take(cursor, 1);
        if (ONE_BYTE_FORMS[byte] != 'p')
            return byte;
        cursor->rex = byte >> 4 == 4 ? byte : 0;
        cursor->short_operands |= byte == 0x66;
        cursor->short_addresses |= byte == 0x67;
        if (byte == 0xf2 || byte == 0xf3)
            instruction->prefix = byte == 0xf2 ? X86_PREFIX_F2 : X86_PREFIX_F3;
        else if (byte == 0x66 && instruction->prefix == X86_PREFIX_NONE)
            instruction->prefix = X86_PREFIX_66;
    }
}

/* What follows the `escape` byte of VEX, XOP or EVEX, up to the opcode. */
static void take_vector_prefix(Cursor *cursor, uint8_t escape, X86Instruction *instruction)
{
    instruction->map = escape == 0xc5 ? X86_MAP_0F : take(cursor, 1) & (escape == 0x62 ? 7 : 0x1f);
    uint8_t fields = take(cursor, 1);
    instruction->has_vector_prefix = true;
    instruction->prefix = fields & 3;
    instruction->vector_length = fields >> 2 & 1;
    if (escape == 0x62) {
        fields = take(cursor, 1);
        /* Between registers, the broadcast bit turns the length into a rounding mode, and implies the full width. */
        bool rounds = (fields & 0x10) && peek(cursor, 1) >= 0xc0;
        instruction->vector_length = rounds ? 2 : MIN(fields >> 5 & 3, 2);
    }
}

/* Returns the opcode's form. */
static char take_opcode(Cursor *cursor, X86Instruction *instruction)
{
    uint8_t byte = take_prefixes(cursor, instruction), next = peek(cursor, 0);
    if (byte == 0x0f) {
        instruction->map = next == 0x38 ? X86_MAP_0F38 : next == 0x3a ? X86_MAP_0F3A : X86_MAP_0F;
        cursor->position += instruction->map != X86_MAP_0F;
    } else if (byte == 0xc4 || byte == 0xc5 || byte == 0x62 || (byte == 0x8f && (next & 0x1f) >= MAP_XOP_BYTE)) {
        take_vector_prefix(cursor, byte, instruction);
    } else {
        instruction->opcode = byte;
        return ONE_BYTE_FORMS[byte];
    }
    instruction->opcode = take(cursor, 1);
    switch (instruction->map) {
    case X86_MAP_ONE_BYTE:
        return 'x';
    case X86_MAP_0F: /* AVX-512 fills two gaps of the old map. */
        return byte == 0x62 && TWO_BYTE_FORMS[instruction->opcode] != 'B' ? 'M' : TWO_BYTE_FORMS[instruction->opcode];
    case X86_MAP_0F3A:
    case MAP_XOP_BYTE:
        return 'B';
    case MAP_XOP_WORD:
        return 'Z';
    default:
        return 'M';
    }
}

static void take_operands(Cursor *cursor, X86Instruction *instruction)
{
    uint8_t modrm = take(cursor, 1), mode = modrm >> 6, base = modrm & 7;
    bool has_index_byte = mode != 3 && base == X86_SP;
    if (has_index_byte) {
        uint8_t index_byte = take(cursor, 1);
        base = index_byte & 7;
        instruction->indexed = (index_byte >> 3 & 7) != X86_SP || (cursor->rex & REX_X);
    }
    bool baseless = mode == 0 && base == X86_BP;
    instruction->reg = (modrm >> 3 & 7) | (cursor->rex & REX_R ? 8 : 0);
    instruction->base = !baseless ? base | (cursor->rex & REX_B ? 8 : 0) : has_index_byte ? X86_NO_BASE : X86_PC_BASE;
    instruction->in_memory = mode != 3;
    instruction->displacement = take(cursor, mode == 1 ? 1 : mode == 2 || baseless ? 4 : 0);
}

static size_t immediate_size(const Cursor *cursor, const X86Instruction *instruction, char form)
{
    size_t operand_size = cursor->short_operands && !instruction->wide ? 2 : 4;
    switch (g_ascii_tolower(form)) {
    case 'b':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'd':
        return 4;
    case 'z':
        return operand_size;
    case 'v':
        return instruction->wide ? 8 : operand_size;
    case 'a':
        return cursor->short_addresses ? 4 : 8;
    case 'g':
        return (instruction->reg & 7) > 1 ? 0 : instruction->opcode == 0xf6 ? 1 : operand_size;
    default:
        return 0;
    }
}

bool x86_decode(const uint8_t *code, size_t available, X86Instruction *instruction)
{
    Cursor cursor = {.code = code, .available = MIN(available, LONGEST_INSTRUCTION)};
    *instruction = (X86Instruction){0};
    char form = take_opcode(&cursor, instruction);
    instruction->wide = cursor.rex & REX_W;
    if (g_ascii_isupper(form))
        take_operands(&cursor, instruction);
    else
        instruction->base = (instruction->opcode & 7) | (cursor.rex & REX_B ? 8 : 0);
    instruction->immediate = take(&cursor, immediate_size(&cursor, instruction, form));
    instruction->length = cursor.position;
    return form != 'x' && cursor.position <= cursor.available;
}
