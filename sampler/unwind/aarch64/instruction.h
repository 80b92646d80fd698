/* An A64 instruction, as far as following calls and the stack pointer needs it. */
#pragma once
#include "base/isa/a64.h"
#include "sampler/unwind/flow.h"

/* As operands. The encoding's 31 is one or the other, by the instruction. */
enum { A64_LINK = 30, A64_SP = 31, A64_ZERO = 32 };

#define A64_NOP 0xd503201fU
#define A64_SYSTEM_CALL 0xd4000001U /* svc #0 */

typedef enum {
    A64_NO_EFFECT,    /* On the general registers. */
    A64_CHANGES,      /* `target` gets some value. */
    A64_CONSTANT,     /* target = immediate */
    A64_INSERT,       /* 16 bits of `target`, from bit `shift`, become `immediate`. */
    A64_ADD,          /* target = base + immediate */
    A64_ADD_REGISTER, /* target = base + other * immediate */
    A64_ADDRESS,      /* target = its own address, rounded down to `shift` bits, + immediate */
    A64_LOAD,         /* `target`, and `other` from the next word, at base + immediate */
    A64_STORE,
} A64Effect;

typedef struct {
    Flow flow;
    A64Effect effect;
    uint8_t target, other; /* A64_ZERO where there is none, or it is a vector register. */
    uint8_t base;          /* Also the register of an indirect jump, call or return. */
    uint8_t shift;
    bool moves_words;    /* A load or a store is of whole registers, at an address that is known from `base`. */
    bool loses_base;     /* It moves `base` by an amount that is not known here... */
    int32_t base_change; /* ...or by this much. */
    int64_t immediate;   /* Of a direct branch, jump or call, the distance from the instruction's start. */
} A64Instruction;

A64Instruction a64_decode(uint32_t word);
