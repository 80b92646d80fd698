/* Signal actions as the kernel takes them, which is not as the C library does. */
#pragma once
#include <signal.h>

#include "sampler/agent/agent.h"

enum { TICK_SIGNAL = 32 }; /* See tick_signal.h. */

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

typedef struct {
    union {
        void (*handler)(int);
        void (*informed_handler)(int, siginfo_t *, void *);
    };
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
} KernelAction;

static inline long swap_action(int number, const KernelAction *action, KernelAction *old)
{
    return SYSCALL(rt_sigaction, number, action, old, sizeof(uint64_t));
}
