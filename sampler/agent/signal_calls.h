/* Wrappers of the calls that set signal actions. They fit the tick's mask and signal stack to each change. */
#pragma once
#include "sampler/agent/kernel_action.h"

/* rt_sigaction as a bare system call. */
long signal_calls_bare_action(int number, const KernelAction *action, KernelAction *old, size_t set_size);
