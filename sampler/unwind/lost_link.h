/* Finds the caller of a function whose return address is in a link register that cannot be read.
 *
 * The stack holds nothing of that caller but its own return address. The call before that address, or else a dead frame
 * that the caller left below the stack pointer, names a function. It is taken if it has a call that leads to the
 * callee, at which its rules put the return address just where it is. */
#pragma once
#include "sampler/unwind/processor.h"

/* `caller` has its stack pointer, and gets its PC. If several of its calls fit, that is for one of them, and `vague_pc`
 * is set to the function's start; else to 0. */
bool lost_link_find(const ProcessCode *code, StackMemory *memory, uint64_t callee_pc, Registers *caller,
                    uint64_t *vague_pc);
