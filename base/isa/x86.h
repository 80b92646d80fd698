/* The parts of an x86-64 instruction that recording and reporting read, on any processor. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In the processor's own order, which is not DWARF's. */
enum { X86_SP = 4, X86_BP = 5, X86_REGISTERS = 16, X86_NO_BASE = 16, X86_PC_BASE = 17 };

/* Both as vector prefixes number them. */
enum { X86_MAP_ONE_BYTE, X86_MAP_0F, X86_MAP_0F38, X86_MAP_0F3A, X86_MAP_HALF = 5, X86_MAP_HALF_FMA };
enum { X86_PREFIX_NONE, X86_PREFIX_66, X86_PREFIX_F3, X86_PREFIX_F2 };

typedef struct {
    uint8_t length;
    uint8_t map, prefix, opcode; /* Together they select the operation. */
    bool has_vector_prefix;      /* VEX, XOP or EVEX. */
    uint8_t vector_length;       /* Vector operands, if it has any, are of 128 << this many bits. */
    bool wide;                   /* It has 64-bit operands by REX.W. */
    uint8_t reg;                 /* From ModRM; the low three bits may extend the opcode. */
    uint8_t base;                /* The other operand's register, or that in the opcode's low bits. */
    bool in_memory;              /* The other operand is at `base` + `displacement`, unless `indexed`. */
    bool indexed;
    int32_t displacement;
    int64_t immediate; /* Of a direct branch, jump or call, the distance from the instruction's end. */
} X86Instruction;

/* False if the `available` bytes at `code` do not begin with a whole instruction. */
bool x86_decode(const uint8_t *code, size_t available, X86Instruction *instruction);
