/* What an instruction does to data, as far as that tells scalar code from vector code. */
#pragma once
#include "base/isa/instruction.h"

typedef enum { WIDTH_SCALAR, WIDTH_128, WIDTH_256, WIDTH_512, WIDTH_COUNT } VectorWidth;

typedef enum {
    WORK_NEUTRAL,  /* What both kinds of code do: counting, addressing, branching, copying registers. */
    WORK_ON_DATA,  /* Floating-point or packed arithmetic, or such a load or store, of `width`. */
    WORK_ON_LANES, /* Moves data between the lanes of a register of `width`. */
} WorkKind;

typedef struct {
    WorkKind kind;
    VectorWidth width;
} IsaWork;

/* As isa_decode. AArch64's SVE instructions are as wide as the processor makes them, which is `scalable_width`. */
bool isa_decode_work(Machine machine, const uint8_t *code, size_t size, VectorWidth scalable_width,
                     IsaInstruction *instruction, IsaWork *work);
