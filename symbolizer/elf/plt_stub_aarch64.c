#include "symbolizer/elf/plt_stub.h"

#include "base/isa/a64.h"

static const uint32_t BTI_C = 0xd503245f;
static const uint32_t ADRP_X16 = 0x90000010, ADRP_MASK = 0x9f00001f;
static const uint32_t LDR_X17_FROM_X16 = 0xf9400211, LDR_MASK = 0xffc003ff;

static uint32_t instruction_read(const uint8_t *code, size_t size, size_t position)
{
    return position + A64_BYTES <= size ? a64_word(code + position) : 0;
}

static uint64_t find_slot(const uint8_t *code, size_t size, uint64_t address)
{
    size_t position = instruction_read(code, size, 0) == BTI_C ? 4 : 0;
    uint32_t adrp = instruction_read(code, size, position), ldr = instruction_read(code, size, position + 4);
    if ((adrp & ADRP_MASK) != ADRP_X16 || (ldr & LDR_MASK) != LDR_X17_FROM_X16)
        return 0;
    return a64_page(adrp, address + position) + (ldr >> 10 & 0xfff) * 8;
}

const PltStubFormat plt_stub_aarch64 = {.alignment = 4, .size_limit = 24, .find_slot = find_slot};
