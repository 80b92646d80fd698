/* The decoder of AArch64. Private to base/isa. The groups and fields are those of the Arm Architecture Reference
 * Manual's "A64 instruction set encoding". */
#pragma once
#include "base/isa/data_flow.h"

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

/* In an instruction, 31 is the stack pointer or else a register that is always zero. */
static inline uint8_t a64_register_or_sp(uint32_t word, unsigned low)
{
    return a64_field(word, low, 5);
}

static inline uint8_t a64_register_or_zero(uint32_t word, unsigned low)
{
    return a64_field(word, low, 5) == 31 ? ISA_NO_REGISTER : a64_field(word, low, 5);
}

IsaInstruction a64_decode(uint32_t word);

/* `effects` starts empty. */
void a64_effects(uint32_t word, const IsaInstruction *instruction, IsaEffects *effects);

IsaWork a64_work(uint32_t word, VectorWidth sve_width);

/* `data` starts empty. */
void a64_data_flow(uint32_t word, VectorWidth sve_width, const IsaInstruction *instruction, IsaDataFlow *data);
