/* A thread's samples, made from the scheduler's ticks that fall on it.
 *
 * A sample weighs its ticks, and not the CPU time since the last sample, which would favour the end of a brief thread.
 *
 * The stack is copied to a slot of the sample area. Past 128 KB, or 68 KB beside a Python stack, the thread waits while
 * gpprof reads the stack in place, for at most 0.1 s, and such samples are thinned to 0.5% of the thread's time. */
#pragma once
#include "sampler/agent/agent.h"

typedef struct {
    uint64_t exact_ns, all_ticks_ns, user_ticks_ns;
} ThreadClocks;

typedef struct {
    uint32_t tid;
    uintptr_t stack_top; /* For the owner to set. */
    void *clock;         /* Likewise: its own_clock.h, or NULL. With one, the timer's ticks count only in the kernel. */
    ThreadClocks first, last;
    int64_t until_sample_ns, until_hold_ns;
    uint64_t random;
} Ticks;

/* For the calling thread. Returns the clock that its timer is to run on. */
long ticks_begin(Ticks *ticks);

/* Announces the end of the calling thread or of its process. `ticks` is NULL if the thread has none. */
void ticks_send_last(const Ticks *ticks, MessageKind kind);

/* In the signal's handler, between agent_enter and agent_leave. */
void ticks_take(Ticks *ticks, const ucontext_t *context);
void ticks_take_from_clock(Ticks *ticks, const ucontext_t *context);
