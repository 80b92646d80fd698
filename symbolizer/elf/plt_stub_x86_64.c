#include "symbolizer/elf/plt_stub.h"

#include <glib.h>
#include <string.h>

static size_t prefix_skip(const uint8_t *code, size_t size, const char *prefix)
{
    size_t length = strlen(prefix);
    return size >= length && memcmp(code, prefix, length) == 0 ? length : 0;
}

static uint64_t find_slot(const uint8_t *code, size_t size, uint64_t address)
{
    size_t position = prefix_skip(code, size, "\xf3\x0f\x1e\xfa");                        /* endbr64 */
    if (size - position > 6 && prefix_skip(code + position, size - position, "\x41\xbb")) /* mold's mov $n, %r11d */
        position += 6;
    position += prefix_skip(code + position, size - position, "\xf2");         /* bnd */
    size_t opcode = prefix_skip(code + position, size - position, "\xff\x25"); /* jmp *displacement(%rip) */
    int32_t displacement;
    size_t end = position + opcode + sizeof displacement;
    if (!opcode || end > size)
        return 0;
    memcpy(&displacement, code + position + opcode, sizeof displacement);
    return address + end + GINT32_FROM_LE(displacement);
}

const PltStubFormat plt_stub_x86_64 = {.alignment = 8, .size_limit = 16, .find_slot = find_slot};
