/* Listings of machine code from objdump and nvdisasm, which run with no shell. */
#pragma once
#include <glib.h>
#include <stdint.h>

#include "base/isa/machine.h"

typedef struct {
    uint64_t address;
    char *text; /* Fit to show. */
} ListedInstruction;

/* These return ListedInstructions in order, or NULL with an error that is a sentence for the user. */

GArray *objdump_file(int fd, uint64_t start, uint64_t end, GError **error);
GArray *objdump_bytes(const GByteArray *code, uint64_t start, Machine machine, GError **error);

/* `capability` is 90 for sm_90. Addresses are offsets in `code`. */
GArray *nvdisasm_bytes(const GByteArray *code, uint32_t capability, GError **error);
