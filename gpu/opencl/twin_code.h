/* Pairs the instructions of two host functions that were compiled from the same optimised code, and so differ in
 * little but registers, spills and their first and last instructions. */
#pragma once
#include <glib.h>
#include <stdint.h>

#include "base/isa/machine.h"

typedef struct {
    const uint8_t *bytes;
    uint64_t address, size;
} FunctionCode;

typedef struct TwinCode TwinCode;

/* NULL unless they are much alike, and of at most 30,000 instructions. */
TwinCode *twin_code_create(Machine machine, FunctionCode copy, FunctionCode original);
void twin_code_destroy(TwinCode *twins);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwinCode, twin_code_destroy)

/* The original of the copy's instruction around `address`; `address` itself if it has none. */
uint64_t twin_code_original(const TwinCode *twins, uint64_t address);
