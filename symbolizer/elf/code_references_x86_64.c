#include <string.h>

#include "symbolizer/elf/code_references.h"

enum { CALL = 0xe8, JUMP = 0xe9, LEA = 0x8d, MOVE_IMMEDIATE = 0xb8, STORE_IMMEDIATE = 0xc7, RIP_RELATIVE = 0x05 };

/* Into a register, or into memory at a displacement of one or four bytes. */
static bool is_moved_immediate(const uint8_t *code, size_t at)
{
    return (code[at - 1] & 0xf8) == MOVE_IMMEDIATE ||
           (at >= 3 && code[at - 3] == STORE_IMMEDIATE && (code[at - 2] & 0xf8) == 0x40) ||
           (at >= 6 && code[at - 6] == STORE_IMMEDIATE && (code[at - 5] & 0xf8) == 0x80);
}

/* Every offset is tried: a false match needs all 32 bits of a wanted address after the right opcode. */
void code_references_scan_x86_64(const uint8_t *code, size_t size, uint64_t address, ReferenceSearch *search)
{
    for (size_t at = 2; at + sizeof(int32_t) <= size; at++) {
        int32_t operand;
        memcpy(&operand, code + at, sizeof operand);
        operand = GINT32_FROM_LE(operand);
        uint64_t site = address + at, relative = site + sizeof operand + (uint64_t)(int64_t)operand;
        uint8_t before = code[at - 1];
        if (before == CALL || before == JUMP)
            code_references_offer(search, (CodeReference){site, relative, .is_call = true});
        else if (code[at - 2] == LEA && (before & 0xc7) == RIP_RELATIVE)
            code_references_offer(search, (CodeReference){site, relative, .is_call = false});
        else if (is_moved_immediate(code, at))
            code_references_offer(search, (CodeReference){site, (uint32_t)operand, .is_call = false});
    }
}
