/* The constants of x86-64 and its calling convention that processor.h describes. */
#pragma once
#include <stdint.h>

enum { REGISTER_FP = 6, REGISTER_SP = 7, REGISTER_PC = 16, REGISTER_RETURN = REGISTER_PC, REGISTER_COUNT = 17 };
enum { SAMPLED_REGISTERS = REGISTER_COUNT + 1 /* With the flags. */ };
enum { REGISTER_CALL_NUMBER = 0, PRESERVED_REGISTERS = 0xf048 /* rbx, rbp and r12 to r15 */ };
enum { HAS_LINK_REGISTER = 0, CALL_PUSH_BYTES = 8, INSTRUCTION_ALIGNMENT = 1, LONGEST_CALL = 7 };
enum { SYSTEM_CALL_BYTES = 2, BREAKPOINT_BYTES = 8, BREAKPOINTS_ARE_STEPPED = 0 };

#define PROCESSOR MACHINE_X86_64
#define ENTRY_PADDING_FLAG "-fcf-protection"

static inline uint64_t processor_strip_signature(uint64_t return_address)
{
    return return_address;
}
