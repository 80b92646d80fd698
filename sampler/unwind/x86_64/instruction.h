/* What an x86-64 instruction does to the flow of control. */
#pragma once
#include "base/isa/x86.h"
#include "sampler/unwind/flow.h"

Flow x86_flow(const X86Instruction *instruction);
