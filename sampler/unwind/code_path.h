/* A way through code that is run symbolically, keeping only what concerns the stack. Registers have DWARF's numbers. */
#pragma once
#include "sampler/unwind/processor.h"

/* In terms of the registers at the start: `base` + `offset`, the word that is there, or `offset` alone. */
typedef struct {
    enum { UNKNOWN, SUM, LOADED, CONSTANT } kind;
    uint8_t base;
    int32_t offset;
} Value;

#define NO_VALUE ((Value){.kind = UNKNOWN})

enum { MAX_SPILLS = 14 };

typedef struct {
    uint64_t pc;
    Value registers[REGISTER_COUNT];
    struct {
        Value address, value;
    } spills[MAX_SPILLS]; /* What the path itself has saved. */
    unsigned spill_count;
} Path;

bool value_equals(Value a, Value b);
Value value_plus(Value value, int64_t offset);
Value path_load(const Path *path, Value address);
void path_store(Path *path, Value address, Value value);

/* The rest is the processor's. */

/* A bit for each register, besides the stack pointer, that a call leaves as it was. */
extern const uint64_t PRESERVED_REGISTERS;

/* Applies the whole instruction in `bytes`, which is at `path->pc`, but does not move that. True if it leaves for the
 * function's caller, by a return or a tail call: REGISTER_RETURN and REGISTER_SP then hold what the caller gets. */
bool processor_run(const ProcessCode *code, Path *path, const uint8_t *bytes, size_t size);
