/* One step of unwinding: from a frame's registers to its caller's. The unwinder judges whether that is plausible. */
#pragma once
#include "sampler/unwind/processor.h"

typedef struct {
    Registers registers; /* A link register is 0, unless the caller was interrupted. */
    uint64_t pc_slot;    /* Where on the stack its PC was; 0 if in a register. */
} Caller;

bool frame_rule_apply(const UnwindRule *rule, const Registers *registers, StackMemory *memory, Caller *caller);

/* As frame_rule_apply, by the pair of words at the frame pointer: the caller's frame pointer and the return address. */
bool frame_rule_follow_record(const ProcessCode *code, const Registers *registers, StackMemory *memory, Caller *caller);

/* The canonical frame address, unless it takes an expression. */
bool frame_rule_plain_cfa(const UnwindRule *rule, const Registers *registers, uint64_t *cfa);

/* Sets the offset from the canonical frame address at which the register `number` is saved. False if there is none. */
bool frame_rule_slot(const UnwindRule *rule, unsigned number, int32_t *offset);
