/* The timers' signal. It is 32, which the C library keeps for cancelling threads, and so leaves out of every mask,
 * set and reset that a program can ask for: few calls need wrapping. A signal 32 that is no tick goes where it would
 * have gone. */
#pragma once
#include "sampler/agent/kernel_action.h"

static inline bool tick_signal_is_tick(const siginfo_t *information)
{
    return information->si_code == SI_TIMER || information->si_code == POLL_IN || information->si_code == POLL_HUP;
}

/* Installs the handler, or installs it again. It blocks all signals but those that the program ignores: the program's
 * handlers must not run inside it, but the kernel keeps an ignored signal that is blocked, and wakes another thread. */
void tick_signal_take(void);
void tick_signal_unblock(void);

/* Drops the ticks that are pending, and puts back the action that the program would have. */
void tick_signal_give_back(void);

/* Stand-ins for rt_sigaction on TICK_SIGNAL and for rt_sigprocmask, for a program that bypasses the C library. */
void tick_signal_swap_programs_action(const KernelAction *action, KernelAction *old);
long tick_signal_bare_mask(int how, const uint64_t *set, uint64_t *old, size_t set_size);
