/* Tensor instructions, which a whole warp, or four warps, carry out together. Each thread gets its share. */
#pragma once
#include "gpu/ptx/opcode.h"

/* A name, split at its dots. */
typedef struct {
    Slice of[24];
    unsigned count;
} OpcodeParts;

/* Completes a wmma, mma, wgmma or tcgen05 whose types and spaces have been read. */
void opcode_refine_tensor(Opcode *opcode, const OpcodeParts *parts);
