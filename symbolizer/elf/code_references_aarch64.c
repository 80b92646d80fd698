#include "base/isa/a64.h"
#include "symbolizer/elf/code_references.h"

void code_references_scan_aarch64(const uint8_t *code, size_t size, uint64_t address, ReferenceSearch *search)
{
    uint64_t pages[32] = {0}; /* What the last adrp put in each register, until an add used it up. */
    for (size_t at = 0; at + A64_BYTES <= size; at += A64_BYTES) {
        uint32_t word = a64_word(code + at);
        uint64_t site = address + at;
        unsigned destination = word & 31, source = word >> 5 & 31;
        if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
            code_references_offer(search, (CodeReference){site, site + a64_signed_field(word, 0, 26) * 4, true});
        } else if ((word & 0x9f000000) == 0x10000000) { /* adr */
            code_references_offer(search, (CodeReference){site, site + a64_address_distance(word), false});
        } else if ((word & 0x9f000000) == 0x90000000) { /* adrp */
            pages[destination] = a64_page(word, site);
        } else if ((word & 0xffc00000) == 0x91000000 && pages[source]) { /* add */
            code_references_offer(search, (CodeReference){site, pages[source] + (word >> 10 & 0xfff), false});
            pages[destination] = 0;
        }
    }
}
