/* The little of AArch64's instruction encoding that both recording and reporting read. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum { A64_BYTES = 4 };

static inline uint32_t a64_word(const uint8_t bytes[A64_BYTES])
{
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static inline bool a64_matches(uint32_t word, uint32_t mask, uint32_t value)
{
    return (word & mask) == value;
}

static inline uint32_t a64_field(uint32_t word, unsigned low, unsigned bits)
{
    return word >> low & ((1U << bits) - 1);
}

static inline int64_t a64_signed_field(uint32_t word, unsigned low, unsigned bits)
{
    return (int64_t)a64_field(word, low, bits) - ((int64_t)a64_field(word, low + bits - 1, 1) << bits);
}

/* Of adr, in bytes; of adrp, in pages. */
static inline int64_t a64_address_distance(uint32_t word)
{
    return a64_signed_field(word, 5, 19) * 4 + a64_field(word, 29, 2);
}

/* What the adrp at `site` puts in its register. */
static inline uint64_t a64_page(uint32_t word, uint64_t site)
{
    return (site & ~UINT64_C(0xfff)) + a64_address_distance(word) * 4096;
}

/* b.cond, cbz, tbz and their opposites. Sets the distance to the target, in instructions. */
static inline bool a64_is_conditional_branch(uint32_t word, int64_t *distance)
{
    bool tests_bit = a64_matches(word, 0x7e000000, 0x36000000);
    *distance = a64_signed_field(word, 5, tests_bit ? 14 : 19);
    return tests_bit || a64_matches(word, 0x7e000000, 0x34000000) || a64_matches(word, 0xff000000, 0x54000000);
}
