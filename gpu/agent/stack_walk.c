#include "gpu/agent/stack_walk.h"

#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>

#include "gpu/agent/frame_records.h"
#include "gpu/agent/frame_step.h"

enum { KNOWN_STEP_BITS = 14, MAX_FRAME_POINTER_BYTES = 16 << 10, WORD = sizeof(uintptr_t) };
#define SPREAD UINT64_C(0x9e3779b97f4a7c15)

typedef struct {
    uintptr_t pc, sp, fp;
} Registers;

typedef union {
    FrameStep step;
    uint64_t words[2];
} StepWords;

/* There is no lock: `check` fails for another address's step, and for words that two threads wrote at once. */
static struct {
    _Atomic uint64_t check, words[2];
} known_steps[1 << KNOWN_STEP_BITS];

__attribute__((no_sanitize("address"))) static uintptr_t word_at(uintptr_t address)
{
    return *(const uintptr_t *)address;
}

/* A frame pointer that the function did not set up itself would skip its caller, whose return address then lies
 * below it. */
static bool has_own_frame_pointer(Registers at, uintptr_t stack_end)
{
    if (at.fp - at.sp > MAX_FRAME_POINTER_BYTES || at.fp > stack_end)
        return false;
    for (uintptr_t slot = at.sp; slot + WORD <= at.fp; slot += WORD)
        if (frame_step_has_table((uintptr_t)frame_records_strip((void *)word_at(slot))))
            return false;
    return true;
}

static FrameStep learn_step(Registers at, uintptr_t stack_end)
{
    if (frame_step_has_table(at.pc))
        return frame_step_from_table(at.pc);
    int program_errno = errno;
    FrameStep step = frame_step_from_epilogue(at.pc);
    errno = program_errno;
    if (step.kind == STEP_UNKNOWN && has_own_frame_pointer(at, stack_end))
        return (FrameStep){STEP_FROM_FP, 2 * WORD, -WORD, -2 * WORD};
    return step;
}

static uint64_t check_of(uint64_t key, StepWords known)
{
    return key ^ (known.words[0] * SPREAD + known.words[1]) * SPREAD;
}

static FrameStep find_step(Registers at, uintptr_t stack_end, uint64_t unloads)
{
    uint64_t key = (at.pc + unloads * SPREAD) * SPREAD;
    __auto_type place = &known_steps[key >> (64 - KNOWN_STEP_BITS)];
    StepWords known = {.words = {place->words[0], place->words[1]}};
    if (place->check != check_of(key, known)) {
        known.step = learn_step(at, stack_end);
        place->words[0] = known.words[0];
        place->words[1] = known.words[1];
        place->check = check_of(key, known);
    }
    return known.step;
}

/* Reads only between the stack pointer and the stack's end. */
static bool take_step(Registers *at, FrameStep step, uintptr_t stack_end)
{
    uintptr_t top = (step.kind == STEP_FROM_FP ? at->fp : at->sp) + step.frame_bytes;
    if (step.kind == STEP_UNKNOWN || top <= at->sp || top > stack_end || (top | step.return_at | step.fp_at) % WORD ||
        top + step.return_at < at->sp || top + step.fp_at < at->sp)
        return false;
    at->pc = (uintptr_t)frame_records_strip((void *)word_at(top + step.return_at));
    at->fp = step.fp_at ? word_at(top + step.fp_at) : at->fp;
    at->sp = top;
    return true;
}

__attribute__((noinline)) int stack_walk(void **return_addresses, uint64_t *starts, int capacity, uint64_t unloads)
{
    Registers at;
#ifdef __aarch64__
    __asm__ volatile("mov %0, x29; mov %1, sp; adr %2, ." : "=r"(at.fp), "=r"(at.sp), "=r"(at.pc));
#else
    __asm__ volatile("mov %%rbp, %0; mov %%rsp, %1; lea (%%rip), %2" : "=r"(at.fp), "=r"(at.sp), "=r"(at.pc));
#endif
    StackExtent stack = frame_records_thread_stack();
    if (at.sp < stack.start || at.sp >= stack.end)
        return 0;
    for (int depth = 0; depth < capacity; depth++) {
        FrameStep step = find_step(at, stack.end, unloads);
        if (step.kind == STEP_ROOT)
            return depth;
        if (!take_step(&at, step, stack.end))
            return 0;
        if (return_addresses)
            return_addresses[depth] = (void *)at.pc;
        if (starts)
            starts[depth] = at.sp;
    }
    return capacity;
}
