#include "sampler/agent/handlers.h"

#include "sampler/agent/threads.h"

#define BIT SIGNAL_BIT
#define IGNORED_BY_DEFAULT (BIT(SIGCHLD) | BIT(SIGCONT) | BIT(SIGURG) | BIT(SIGWINCH))
#define FAULTS (BIT(SIGILL) | BIT(SIGTRAP) | BIT(SIGABRT) | BIT(SIGBUS) | BIT(SIGFPE) | BIT(SIGSEGV) | BIT(SIGSYS))
#define ENDINGS (BIT(SIGHUP) | BIT(SIGINT) | BIT(SIGQUIT) | BIT(SIGPIPE) | BIT(SIGTERM) | BIT(SIGXCPU) | BIT(SIGXFSZ))
#define OF_THE_C_LIBRARY (BIT(TICK_SIGNAL) | BIT(TICK_SIGNAL + 1))
/* Those that a process may start with ignored, and still be sent. */
#define OFTEN_IGNORED                                                                                                  \
    (ENDINGS | BIT(SIGUSR1) | BIT(SIGUSR2) | BIT(SIGALRM) | BIT(SIGTSTP) | BIT(SIGTTIN) | BIT(SIGTTOU))

typedef void Handler(int number, siginfo_t *information, void *context);

static Handler *programs_handlers[NSIG];
static uint64_t runs, ignored_signals = IGNORED_BY_DEFAULT, stacked_signals;
static bool keeps_ticks_out;

/* It ends in a jump, and so leaves no frame. */
static void count_run(int number, siginfo_t *information, void *context)
{
    ADD(runs, 1);
    LOAD(programs_handlers[number])(number, information, context);
}

static bool is_function(void (*handler)(int))
{
    return handler != SIG_DFL && handler != SIG_IGN;
}

/* Returns whether that changed it. */
static bool set_bit(uint64_t *set, int number, bool value)
{
    uint64_t before = value ? __atomic_fetch_or(set, BIT(number), __ATOMIC_SEQ_CST)
                            : __atomic_fetch_and(set, ~BIT(number), __ATOMIC_SEQ_CST);
    return value != ((before & BIT(number)) != 0);
}

/* Returns whether the signal has begun or ceased to be ignored. */
static bool note_action(int number)
{
    KernelAction action = {0};
    if (swap_action(number, NULL, &action) != 0)
        return false;
    bool is_stacked = is_function(action.handler) && (action.flags & SA_ONSTACK) &&
                      !((FAULTS | ENDINGS | OF_THE_C_LIBRARY) & BIT(number));
    set_bit(&stacked_signals, number, is_stacked);
    if (is_stacked && LOAD(keeps_ticks_out) && !(action.mask & BIT(TICK_SIGNAL))) {
        action.mask |= BIT(TICK_SIGNAL);
        swap_action(number, &action, NULL);
    }
    bool is_ignored = action.handler == SIG_IGN || (action.handler == SIG_DFL && (IGNORED_BY_DEFAULT & BIT(number)));
    return set_bit(&ignored_signals, number, is_ignored);
}

static void note_actions(uint64_t signals)
{
    for (int number = 1; number < NSIG; number++)
        if (signals & BIT(number))
            note_action(number);
}

void handlers_note_inherited(void)
{
    note_actions(OFTEN_IGNORED);
}

uint64_t handlers_ignored_signals(void)
{
    return LOAD(ignored_signals);
}

bool handlers_use_signal_stacks(void)
{
    return LOAD(stacked_signals) != 0;
}

void handlers_keep_ticks_out(void)
{
    if (!SWAP(keeps_ticks_out, true))
        note_actions(LOAD(stacked_signals));
}

uint64_t handlers_count_runs(void)
{
    return LOAD(runs);
}

bool handlers_have_been_idle(uint64_t runs_before)
{
    if (LOAD(runs) != runs_before || !agent_enter_own_process())
        return false;
    /* One that was installed behind the agent's back is not counted. */
    bool all_are_counted = true;
    for (int number = 1; number < NSIG && all_are_counted; number++) {
        KernelAction action = {0};
        if (!((FAULTS | OF_THE_C_LIBRARY) & BIT(number)))
            swap_action(number, NULL, &action);
        all_are_counted = !is_function(action.handler) || action.informed_handler == count_run;
    }
    agent_leave();
    return all_are_counted && LOAD(runs) == runs_before;
}

const ucontext_t *handlers_interrupted_context(const ucontext_t *context)
{
    for (const ucontext_t *outer; (outer = bare_outer_context(context, (void *)count_run));)
        context = outer;
    return context;
}

typedef struct {
    int number;
    Handler *before;
} Change;

/* Replaces `*handler` with the one that the kernel is to have. */
static Change begin_change(int number, void (**handler)(int))
{
    if (number < 1 || number >= NSIG)
        return (Change){0};
    Change change = {number, LOAD(programs_handlers[number])};
    if (handler && is_function(*handler) && *handler != SIG_ERR && (void *)*handler != (void *)count_run &&
        !((FAULTS | OF_THE_C_LIBRARY) & BIT(number)) && agent_enter_own_process()) {
        STORE(programs_handlers[number], (Handler *)(void *)*handler);
        *handler = (void (*)(int))(void *)count_run;
        agent_leave();
    }
    return change;
}

/* After one that succeeded. Replaces `*old` with the one that the program is to see. */
static void end_change(Change change, bool has_set, void (**old)(int))
{
    if (old && (void *)*old == (void *)count_run)
        *old = (void (*)(int))(void *)change.before;
    if (!has_set || !change.number || !agent_enter_own_process())
        return;
    bool used_stacks = handlers_use_signal_stacks();
    if (note_action(change.number))
        tick_signal_take();
    if (handlers_use_signal_stacks() != used_stacks)
        threads_choose_signal_stack();
    agent_leave();
}

long handlers_bare_action(int number, const KernelAction *action, KernelAction *old, size_t set_size)
{
    if (number == TICK_SIGNAL && set_size == sizeof(uint64_t) && agent_enter_own_process()) {
        tick_signal_swap_programs_action(action, old);
        agent_leave();
        return 0;
    }
    Change change = begin_change(number, NULL);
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
    Change change = begin_change(number, action ? &own.sa_handler : NULL);
    int result = NEXT(sigaction)(number, action ? &own : NULL, old);
    if (result == 0 && old && LOAD(keeps_ticks_out))
        old->sa_mask.__val[0] &= ~BIT(TICK_SIGNAL);
    if (result == 0)
        end_change(change, action, old ? &old->sa_handler : NULL);
    return result;
}

#define SETS_HANDLER(name)                                                                                             \
    WRAPS(name);                                                                                                       \
    EXPORTED sighandler_t name(int number, sighandler_t handler)                                                       \
    {                                                                                                                  \
        Change change = begin_change(number, &handler);                                                                \
        sighandler_t old = NEXT(name)(number, handler);                                                                \
        if (old != SIG_ERR)                                                                                            \
            end_change(change, true, &old);                                                                            \
        return old;                                                                                                    \
    }
SETS_HANDLER(signal)
SETS_HANDLER(sysv_signal)
SETS_HANDLER(__sysv_signal)
