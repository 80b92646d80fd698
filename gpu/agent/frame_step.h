/* How to get from a frame that is in a call to its caller's, in the calling process. Thread-safe, and slow. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef enum { STEP_UNKNOWN, STEP_ROOT, STEP_FROM_SP, STEP_FROM_FP } StepKind;

typedef struct {
    uint32_t kind;
    int32_t frame_bytes;      /* From the register that `kind` names up to the caller's stack pointer. */
    int32_t return_at, fp_at; /* From the caller's stack pointer. `fp_at` is 0 if the frame pointer is unchanged. */
} FrameStep;

/* Once, before the rest. */
void frame_step_init(void);

/* Whether unwind tables cover the call: a file's, or those that a JIT compiler has registered. */
bool frame_step_has_table(uintptr_t return_address);
FrameStep frame_step_from_table(uintptr_t return_address);

/* For a trampoline, which after its call only takes its frame down and returns. Any address is safe. */
FrameStep frame_step_from_epilogue(uintptr_t return_address);
