/* The DWARF expressions of unwind rules: PLT entries, signal frames and realigned stacks use them. */
#pragma once
#include "sampler/unwind/processor.h"
#include "sampler/unwind/stack_memory.h"

/* False if the expression is malformed, branches, or needs memory that cannot be read. */
bool expression_evaluate(const Dwarf_Op *operations, size_t count, const Registers *registers, uint64_t cfa,
                         StackMemory *memory, uint64_t *result);
