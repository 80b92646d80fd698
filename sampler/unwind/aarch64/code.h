/* A process's A64 instructions by address. */
#pragma once
#include "sampler/unwind/aarch64/instruction.h"
#include "sampler/unwind/processor.h"

/* 0, which is no valid instruction, if it cannot be read. */
uint32_t a64_word_at(const ProcessCode *code, uint64_t pc);
