/* What the unwinder needs to know of the processor. Addresses are runtime ones. */
#pragma once
#include "sampler/process_code.h"

/* DWARF's numbers. */
enum { REGISTER_FP = 6, REGISTER_SP = 7, REGISTER_PC = 16, REGISTER_COUNT = 17, MAX_INSTRUCTION_BYTES = 15 };

typedef struct {
    uint64_t values[REGISTER_COUNT];
} Registers;

/* The value for perf_event_attr.sample_regs_user, and the registers of a sample that was taken with it. */
extern const uint64_t PERF_REGISTER_MASK;
Registers registers_from_perf(const uint64_t values[REGISTER_COUNT]);

/* Whether an instruction that ends at `return_pc` can be a call. */
bool processor_follows_call(const ProcessCode *code, uint64_t return_pc);

/* Whether it can be one that leads, directly or through jumps, into the function around `callee_pc`. A call or a tail
 * call through a pointer can lead anywhere. */
bool processor_can_have_called(const ProcessCode *code, uint64_t return_pc, uint64_t callee_pc);

/* How far the prologue of the function around `pc` moves the stack pointer from the return address, at the least. */
uint64_t processor_prologue_bytes(const ProcessCode *code, uint64_t pc);

/* If the link-time `address` is at the end of a short loop, where samples gather that say nothing of the loop's work:
 * fills `addresses` with those of the instructions just before it, and returns how many. */
enum { LOOP_BODY_INSTRUCTIONS = 6 };
size_t processor_loop_body(const Binary *binary, uint64_t address, uint64_t addresses[LOOP_BODY_INSTRUCTIONS]);

/* Whether the function at the link-time `start` branches back to its own first instruction. */
bool processor_loops_to_start(const Binary *binary, uint64_t start, uint64_t size);

/* Whether the instruction before the link-time `address` is a system call. If so, `number` is set to the one that it
 * always makes, or to a negative one. */
bool processor_follows_system_call(Binary *binary, uint64_t address, int64_t *number);

/* For code that has no unwind rules: follows the instructions from `pc` to where they return, and gives the rule that
 * does the same. NULL unless there is such a way and all that are found agree. The caller destroys it. */
UnwindRule *processor_rule_from_code(const ProcessCode *code, uint64_t pc);
