/* The unwinding of a sample whose thread has run on. A stack that is larger than its copy is unwound twice: through the
 * looks before and after the sample (stack_looks.h). Not thread-safe. */
#pragma once
#include "sampler/unwind/late_callers.h"
#include "sampler/unwind/stack_looks.h"
#include "sampler/unwind/unwinder.h"

typedef struct {
    LateSample sample; /* With every member but its weight. */
    UnwoundStack
        earlier; /* The stack before the sample. Valid only if it has callers, and they differ from those after. */
} LateStack;

/* As unwind_stack, giving `stack` as it was after the sample. `late` is filled in if stack_is_late of its quality.
 * `view` says whose stack it is, and when. */
void late_stack_unwind(const ProcessCode *code, Registers registers, StackMemory memory, StackView view,
                       UnwoundStack *stack, LateStack *late);

/* Gives late_callers_note_passing each frame of a stack that reached its root, within `distance_ns` after its sample.
 */
void late_stack_show_callers(const UnwoundStack *stack, uint32_t pid, uint64_t time_ns, uint64_t distance_ns,
                             LateCallers *callers);
