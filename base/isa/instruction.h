/* A decoded machine instruction: its length, and where control goes next. effects.h adds what it does to the general
 * registers, and work.h its vector width; each costs more, so ask only for what is needed.
 *
 * Nothing in base/isa keeps state, so all of it is thread-safe, and any bytes may be given. x86-64 is decoded by Zydis,
 * to which an instruction that is newer than the library is no instruction. Every aligned AArch64 word decodes. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/isa/machine.h"

enum { MAX_INSTRUCTION_BYTES = 15 }; /* On any machine. */

typedef enum {
    FLOW_NEXT,
    FLOW_BRANCH, /* A conditional jump. */
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_INDIRECT_JUMP,
    FLOW_INDIRECT_CALL,
    FLOW_RETURN,
    FLOW_TRAP, /* Also a far jump, call or return, which cannot be followed. */
} Flow;

typedef enum {
    PURPOSE_OTHER,
    PURPOSE_PADDING,
    PURPOSE_HINT,  /* Changes no value or address: a landing pad, or the signing of a pointer. */
    PURPOSE_PAUSE, /* Slows a loop that waits for another thread. */
    PURPOSE_COMPARE,
    PURPOSE_SYSTEM_CALL,
    PURPOSE_REPEATED_STRING, /* An interrupt can come in the middle of it. */
} Purpose;

typedef struct {
    Flow flow;
    Purpose purpose;
    uint8_t length;
    bool on_equality;   /* A branch that is taken if the last comparison was equal, or if it was not. */
    bool tests_memory;  /* A comparison with memory, which x86-64 processors fuse with a branch after it. */
    uint32_t operation; /* Equal for instructions that differ only in their registers, constants and placement. */
    int64_t distance;   /* Of a direct branch, jump or call: from the instruction's end to its target. */
} IsaInstruction;

/* False if the `size` bytes at `code` do not begin with a whole instruction of `machine`. */
bool isa_decode(Machine machine, const uint8_t *code, size_t size, IsaInstruction *instruction);

/* Whether the `size` bytes at `code` can end with an instruction of that `flow`. x86-64 code cannot be read backwards
 * with certainty, so this gives the shortest instruction that fits. */
bool isa_decode_last(Machine machine, const uint8_t *code, size_t size, Flow flow, IsaInstruction *instruction);

static inline bool isa_is_direct_jump(const IsaInstruction *instruction)
{
    return instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP;
}

static inline bool isa_is_call(const IsaInstruction *instruction)
{
    return instruction->flow == FLOW_CALL || instruction->flow == FLOW_INDIRECT_CALL;
}

/* The target of a direct branch, jump or call that is at `address`. */
static inline uint64_t isa_target(const IsaInstruction *instruction, uint64_t address)
{
    return address + instruction->length + instruction->distance;
}
