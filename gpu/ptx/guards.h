/* Tells a bounds guard, which nearly all threads pass, from a condition that may pick out a few of them. */
#pragma once
#include "gpu/ptx/code.h"

/* Marks the results of `instruction`. A function's instructions must come in their order. */
void guards_note(const PtxFunction *function, const Instruction *instruction);
