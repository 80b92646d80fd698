/* The code that a flow graph is made from. */
#pragma once
#include <glib.h>

#include "base/isa/instruction.h"

typedef struct {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
} CodePart;

typedef struct {
    Machine machine;
    /* The function begins at the start of the first part. Others, such as its cold part, may come in any order, and
     * must not overlap. A jump to an address in no part leaves the function. */
    const CodePart *parts;
    guint part_count;
    /* Each of these may be NULL. `read` gives the `size` bytes at `address` in the file, for jump tables, or NULL.
     * `never_returns` is asked of a direct call's target, only where the code after the call has another way in. */
    const uint8_t *(*read)(void *context, uint64_t address, size_t size);
    bool (*never_returns)(void *context, uint64_t callee);
    void *context;
} FlowCode;

typedef struct {
    uint64_t address;
    const uint8_t *bytes;   /* `decoded.length` of them, borrowed from the part. */
    IsaInstruction decoded; /* A byte that begins no instruction is a FLOW_TRAP of length 1. */
    guint block;
} FlowInstruction;
