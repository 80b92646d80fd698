/* The constants of AArch64 and its calling convention that processor.h describes. */
#pragma once
#include <stdint.h>

enum { REGISTER_FP = 29, REGISTER_RETURN = 30, REGISTER_SP = 31, REGISTER_PC = 32, REGISTER_COUNT = 33 };
enum { SAMPLED_REGISTERS = REGISTER_COUNT };
enum { REGISTER_CALL_NUMBER = 8, PRESERVED_REGISTERS = 0x3ff80000 /* x19 to x29 */ };
enum { HAS_LINK_REGISTER = 1, CALL_PUSH_BYTES = 0, INSTRUCTION_ALIGNMENT = 4, LONGEST_CALL = 4 };
enum { SYSTEM_CALL_BYTES = 4, BREAKPOINT_BYTES = 4, BREAKPOINTS_ARE_STEPPED = 1 };

#define PROCESSOR MACHINE_AARCH64
#define ENTRY_PADDING_FLAG "-mbranch-protection=bti"

/* A signature takes the bits above the address space, whose size (36 to 52 bits) the kernel sets for all processes.
 * xpaclri knows that size, and does nothing on a processor that cannot sign. Tests on another processor get 48 bits. */
static inline uint64_t processor_strip_signature(uint64_t return_address)
{
#ifdef __aarch64__
    register uint64_t link __asm__("x30") = return_address;
    __asm__("hint #7" : "+r"(link));
    return link;
#else
    return return_address & ((UINT64_C(1) << 48) - 1);
#endif
}
