#include <string.h>

#include "symbolizer/elf/code_references.h"

static uint64_t sign_extend(uint64_t value, int bits)
{
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return (value ^ sign) - sign;
}

void code_references_scan_aarch64(const uint8_t *code, size_t size, uint64_t address, ReferenceSearch *search)
{
    uint64_t pages[32] = {0}; /* What the last adrp put in each register, until an add used it up. */
    for (size_t at = 0; at + sizeof(uint32_t) <= size; at += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, code + at, sizeof word);
        word = GUINT32_FROM_LE(word);
        uint64_t site = address + at, distance = sign_extend((word >> 3 & 0x1ffffc) | (word >> 29 & 3), 21);
        unsigned destination = word & 31, source = word >> 5 & 31;
        if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
            code_references_offer(search, (CodeReference){site, site + sign_extend(word & 0x3ffffff, 26) * 4, true});
        } else if ((word & 0x9f000000) == 0x10000000) { /* adr */
            code_references_offer(search, (CodeReference){site, site + distance, false});
        } else if ((word & 0x9f000000) == 0x90000000) { /* adrp */
            pages[destination] = (site & ~UINT64_C(0xfff)) + (distance << 12);
        } else if ((word & 0xffc00000) == 0x91000000 && pages[source]) { /* add */
            code_references_offer(search, (CodeReference){site, pages[source] + (word >> 10 & 0xfff), false});
            pages[destination] = 0;
        }
    }
}
