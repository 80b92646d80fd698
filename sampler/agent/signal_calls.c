#include "sampler/agent/signal_calls.h"

#include "sampler/agent/handlers.h"
#include "sampler/agent/threads.h"
#include "sampler/agent/tick_signal.h"

/* After a call that succeeded. */
static void end_change(Change change, bool has_set, void (**old)(int))
{
    handlers_show_old(change, old);
    if (!has_set || !change.number || !agent_enter_own_process())
        return;
    bool used_stacks = handlers_use_signal_stacks();
    if (handlers_note_action(change.number))
        tick_signal_take();
    if (handlers_use_signal_stacks() != used_stacks)
        threads_choose_signal_stack();
    agent_leave();
}

long signal_calls_bare_action(int number, const KernelAction *action, KernelAction *old, size_t set_size)
{
    if (number == TICK_SIGNAL && set_size == sizeof(uint64_t) && agent_enter_own_process()) {
        tick_signal_swap_programs_action(action, old);
        agent_leave();
        return 0;
    }
    Change change = handlers_begin_change(number, NULL);
    long result = SYSCALL(rt_sigaction, number, action, old, set_size);
    if (result == 0)
        end_change(change, action, old ? &old->handler : NULL);
    return result;
}

WRAPS(sigaction);
EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    struct sigaction own = {0};
    if (action)
        bare_copy(&own, action, sizeof own);
    Change change = handlers_begin_change(number, action ? &own.sa_handler : NULL);
    int result = NEXT(sigaction)(number, action ? &own : NULL, old);
    if (result == 0 && old && handlers_are_keeping_ticks_out())
        old->sa_mask.__val[0] &= ~SIGNAL_BIT(TICK_SIGNAL);
    if (result == 0)
        end_change(change, action, old ? &old->sa_handler : NULL);
    return result;
}

#define SETS_HANDLER(name)                                                                                             \
    WRAPS(name);                                                                                                       \
    EXPORTED sighandler_t name(int number, sighandler_t handler)                                                       \
    {                                                                                                                  \
        Change change = handlers_begin_change(number, &handler);                                                       \
        sighandler_t old = NEXT(name)(number, handler);                                                                \
        if (old != SIG_ERR)                                                                                            \
            end_change(change, true, &old);                                                                            \
        return old;                                                                                                    \
    }
SETS_HANDLER(signal)
SETS_HANDLER(sysv_signal)
SETS_HANDLER(__sysv_signal)
