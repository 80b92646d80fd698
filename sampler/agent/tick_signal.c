#include "sampler/agent/tick_signal.h"

#include <pthread.h>

#include "sampler/agent/handlers.h"
#include "sampler/agent/threads.h"

__attribute__((visibility("hidden"))) void signal_restorer(void);
__asm__(".pushsection .text; " SIGNAL_RESTORER "; .popsection");

static KernelAction programs_action;

static void pass_on(siginfo_t *information, ucontext_t *context)
{
    if (programs_action.handler == SIG_DFL) {
        swap_action(TICK_SIGNAL, &programs_action, NULL);
        SYSCALL(tkill, SYSCALL(gettid, 0), TICK_SIGNAL);
    } else if (programs_action.handler != SIG_IGN) {
        /* A cancelled thread does not come back. */
        uint64_t mask = context->uc_sigmask.__val[0] | programs_action.mask | SIGNAL_BIT(TICK_SIGNAL);
        SYSCALL(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
        programs_action.informed_handler(TICK_SIGNAL, information, context);
    }
}

static void handle(int number, siginfo_t *information, void *context)
{
    (void)number;
    if (!tick_signal_is_tick(information)) {
        pass_on(information, context);
        return;
    }
    bool is_timers = information->si_code == SI_TIMER;
    Ticks *ticks = is_timers ? information->si_value.sival_ptr : (Ticks *)threads_own_ticks();
    if (!ticks || !agent_enter_for_tick(ticks))
        return;
    if (LOAD(agent.area->is_closed))
        threads_stop_own();
    else
        (is_timers ? ticks_take : threads_take_own_clocks_tick)(ticks, handlers_interrupted_context(context));
    agent_leave();
}

void tick_signal_take(void)
{
    KernelAction old = {0}, action = {.informed_handler = handle,
                                      .flags = SA_SIGINFO | SA_RESTART | RESTORER_FLAG,
                                      .restorer = signal_restorer,
                                      .mask = ~handlers_ignored_signals()};
    action.flags |= threads_have_signal_stacks() ? SA_ONSTACK : 0;
    if (swap_action(TICK_SIGNAL, NULL, &old) == 0 && old.informed_handler != handle)
        programs_action = old;
    swap_action(TICK_SIGNAL, &action, NULL);
}

void tick_signal_unblock(void)
{
    SYSCALL(rt_sigprocmask, SIG_UNBLOCK, &(uint64_t){SIGNAL_BIT(TICK_SIGNAL)}, NULL, sizeof(uint64_t));
}

void tick_signal_give_back(void)
{
    KernelAction present = {0};
    swap_action(TICK_SIGNAL, &(KernelAction){.handler = SIG_IGN}, &present);
    swap_action(TICK_SIGNAL, present.informed_handler == handle ? &programs_action : &present, NULL);
}

void tick_signal_swap_programs_action(const KernelAction *action, KernelAction *old)
{
    KernelAction before = programs_action;
    if (action)
        programs_action = *action;
    if (old)
        *old = before;
}

long tick_signal_bare_mask(int how, const uint64_t *set, uint64_t *old, size_t set_size)
{
    long result = SYSCALL(rt_sigprocmask, how, set, old, set_size);
    if (result == 0 && set && how != SIG_UNBLOCK && agent_enter()) {
        tick_signal_unblock();
        agent_leave();
    }
    return result;
}

/* The C library installs its handler of signal 32 at the first pthread_cancel. */
WRAPS(pthread_cancel);
EXPORTED int pthread_cancel(pthread_t thread)
{
    int result = NEXT(pthread_cancel)(thread);
    if (agent_enter_own_process()) {
        tick_signal_take();
        agent_leave();
    }
    return result;
}
