/* A thread's samples, made from the scheduler's ticks that fall on it.
 *
 * A sample weighs its ticks, and not the CPU time since the last sample, which would favour the end of a brief thread.
 *
 * The stack is copied to a slot of the sample area. Past 128 KB, or 68 KB beside a Python stack, the thread waits while
 * gpprof reads the stack in place, for at most 0.1 s, and such samples are thinned to 0.5% of the thread's time. */
#pragma once
#include "sampler/agent/agent.h"
#include "sampler/agent/own_clock.h"

typedef struct {
    uint64_t exact_ns, all_ticks_ns, user_ticks_ns;
} ThreadClocks;

typedef struct {
    uint32_t tid;
    uintptr_t stack_top; /* For the owner to set. */
    OwnClock clock;      /* Likewise. While it is open, the timer's ticks count only in the kernel. */
    ThreadClocks first, last;
    int64_t until_sample_ns, until_hold_ns;
    uint64_t random;
} Ticks;

/* For the calling thread. */
void ticks_begin(Ticks *ticks);

/* The clock that the calling thread's timer is to run on. */
long ticks_timer_clock(void);

/* When a thread's own clock is to tick first. It is random, so that a thread that runs for less than a period has its
 * fair chance of a sample. */
uint64_t ticks_choose_phase_ns(Ticks *ticks);

/* Announces the end of the calling thread or of its process. `ticks` is NULL if the thread has none. */
void ticks_send_last(const Ticks *ticks, MessageKind kind);

/* In the signal's handler, between agent_enter and agent_leave. */
void ticks_take(Ticks *ticks, const ucontext_t *context);
void ticks_take_from_clock(Ticks *ticks, const ucontext_t *context);
