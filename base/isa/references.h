/* References to functions: the instructions that call a function, jump to it, or take its address. */
#pragma once
#include <glib.h>

#include "base/isa/instruction.h"

typedef struct {
    uint64_t site; /* An address within the instruction. */
    uint64_t target;
    bool is_call; /* True for a jump too. */
} CodeReference;

typedef struct {
    GHashTable *by_target;    /* From each wanted address, as a pointer, to a GArray that its CodeReferences join. */
    uint64_t lowest, highest; /* Of the wanted addresses. */
} ReferenceSearch;

/* Searches the `size` bytes at `code`, which are at `address`. They may be a whole section, with data among the code.
 */
void isa_find_references(Machine machine, const uint8_t *code, size_t size, uint64_t address, ReferenceSearch *search);
