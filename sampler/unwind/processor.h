/* What the sampler needs to know of the processor that it runs on. base/isa decodes the instructions; x86_64/ and
 * aarch64/ add the calling convention and the kernel's ways. Addresses are runtime ones.
 *
 * Each abi.h gives:
 *   PROCESSOR             Its Machine.
 *   REGISTER_*            DWARF's numbers. REGISTER_RETURN is the column of the return address, and
 *                         REGISTER_CALL_NUMBER holds the number of a system call.
 *   SAMPLED_REGISTERS     How many values PERF_REGISTER_MASK asks for.
 *   PRESERVED_REGISTERS   A bit for each register, besides the stack pointer, that a call leaves as it was.
 *   HAS_LINK_REGISTER     Whether a call leaves the return address in a register; else it pushes CALL_PUSH_BYTES.
 *   INSTRUCTION_ALIGNMENT, LONGEST_CALL and SYSTEM_CALL_BYTES, in bytes.
 *   BREAKPOINT_BYTES      The length that perf_event wants for a breakpoint on code.
 *   BREAKPOINTS_ARE_STEPPED Whether the kernel passes a breakpoint by turning breakpoints off for a single step. A
 *                         signal then takes that step in its handler, and a ptrace detach cancels the step and leaves
 *                         the breakpoints off.
 *   ENTRY_PADDING_FLAG    A compiler flag that keeps loops off a function's first instruction.
 *   processor_strip_signature, which undoes pointer authentication. Every return address goes through it before use.
 *
 * Tests define PROCESSOR_AARCH64 to run that processor's unwinder on another. */
#pragma once
#include "base/isa/effects.h"
#include "base/isa/stub.h"
#include "sampler/unwind/process_code.h"

#if defined(__aarch64__) || defined(PROCESSOR_AARCH64)
#include "sampler/unwind/aarch64/abi.h"
#else
#include "sampler/unwind/x86_64/abi.h"
#endif

typedef struct {
    uint64_t values[REGISTER_COUNT];
    uint64_t flags; /* The status register, where samples have it. */
} Registers;

/* The value for perf_event_attr.sample_regs_user, and the registers of a sample that was taken with it. */
extern const uint64_t PERF_REGISTER_MASK;
Registers registers_from_perf(const uint64_t values[SAMPLED_REGISTERS]);

/* Whether a thread's user `registers` show that it left user space by a page fault, and not by an interrupt. Their PC
 * is the link-time `address` of `binary`, which may be NULL. `in_kernel` says that the thread is known to have spent a
 * sample's time there. Always false on AArch64, whose registers do not tell. */
bool processor_took_page_fault(const Registers *registers, const Binary *binary, uint64_t address, bool in_kernel);

/* A register that unwind rules may name but samples do not hold. False if there is no such. */
bool processor_constant_register(uint64_t number, uint64_t *value);

/* The rule at `pc` in a linker's stub or the kernel's return from a signal handler, where the tables have no
 * usable rule; else NULL. The caller destroys it. */
UnwindRule *processor_rule_of_stub(const ProcessCode *code, uint64_t pc);

/* The rest has one implementation for every processor. */

/* isa_decode_effects on the code at `pc`, or just isa_decode if `effects` is NULL. */
bool processor_decode_at(const ProcessCode *code, uint64_t pc, IsaInstruction *instruction, IsaEffects *effects);

/* isa_decode_stub on the code at `pc`. */
bool processor_decode_stub(const ProcessCode *code, uint64_t pc, IsaStub *stub);

/* How far the prologue of the function around `pc` moves the stack pointer from the return address, at the least. */
uint64_t processor_prologue_bytes(const ProcessCode *code, uint64_t pc);

/* Whether the instruction before the link-time `address` is a system call. If so, `number` is set to the system call
 * that it always makes, or to a negative number. */
bool processor_follows_system_call(Binary *binary, uint64_t address, int64_t *number);

/* The target of the direct call that ends at `return_pc`, past any stubs; 0 if there is none. */
uint64_t processor_called_from(const ProcessCode *code, uint64_t return_pc);

/* Whether an instruction that ends at `return_pc` can be a call. */
bool processor_follows_call(const ProcessCode *code, uint64_t return_pc);

/* Whether the instruction that ends at `return_pc` can be a call that leads, directly or through jumps, into the
 * function around `callee_pc`. A call or a tail call through a pointer can lead anywhere. */
bool processor_can_have_called(const ProcessCode *code, uint64_t return_pc, uint64_t callee_pc);

/* False if the tables show a frame in place at `pc`, so that a jump from there is a switch's and no tail call. */
bool processor_may_be_frameless(const ProcessCode *code, uint64_t pc);

/* If the link-time `address` is at the end of a short loop, where samples gather that say nothing of the loop's work:
 * fills `addresses` with the addresses of the instructions just before it, and returns how many. */
enum { LOOP_BODY_INSTRUCTIONS = 6 };
size_t processor_loop_body(const Binary *binary, uint64_t address, uint64_t addresses[LOOP_BODY_INSTRUCTIONS]);

/* Whether the function at the link-time `start` branches back to its own first instruction. */
bool processor_loops_to_start(const Binary *binary, uint64_t start, uint64_t size);
