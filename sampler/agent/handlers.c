#include "sampler/agent/handlers.h"

#define BIT SIGNAL_BIT
#define IGNORED_BY_DEFAULT (BIT(SIGCHLD) | BIT(SIGCONT) | BIT(SIGURG) | BIT(SIGWINCH))
#define FAULTS (BIT(SIGILL) | BIT(SIGTRAP) | BIT(SIGABRT) | BIT(SIGBUS) | BIT(SIGFPE) | BIT(SIGSEGV) | BIT(SIGSYS))
#define ENDINGS (BIT(SIGHUP) | BIT(SIGINT) | BIT(SIGQUIT) | BIT(SIGPIPE) | BIT(SIGTERM) | BIT(SIGXCPU) | BIT(SIGXFSZ))
#define OF_THE_C_LIBRARY (BIT(TICK_SIGNAL) | BIT(TICK_SIGNAL + 1))
/* The signals that a process may start with ignored, and still be sent. */
#define OFTEN_IGNORED                                                                                                  \
    (ENDINGS | BIT(SIGUSR1) | BIT(SIGUSR2) | BIT(SIGALRM) | BIT(SIGTSTP) | BIT(SIGTTIN) | BIT(SIGTTOU))

static Handler *programs_handlers[NSIG];
static uint64_t runs, ignored_signals = IGNORED_BY_DEFAULT, stacked_signals;
static bool keeps_ticks_out;

/* The call of the handler is a tail call, so this leaves no frame. */
static void count_run(int number, siginfo_t *information, void *context)
{
    ADD(runs, 1);
    LOAD(programs_handlers[number])(number, information, context);
}

static bool is_function(void (*handler)(int))
{
    return handler != SIG_DFL && handler != SIG_IGN;
}

/* Returns whether the bit changed. */
static bool set_bit(uint64_t *set, int number, bool value)
{
    uint64_t before = value ? __atomic_fetch_or(set, BIT(number), __ATOMIC_SEQ_CST)
                            : __atomic_fetch_and(set, ~BIT(number), __ATOMIC_SEQ_CST);
    return value != ((before & BIT(number)) != 0);
}

bool handlers_note_action(int number)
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
            handlers_note_action(number);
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
    /* A handler that was installed behind the agent's back is not counted. */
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

Change handlers_begin_change(int number, void (**handler)(int))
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

void handlers_show_old(Change change, void (**old)(int))
{
    if (old && (void *)*old == (void *)count_run)
        *old = (void (*)(int))(void *)change.before;
}

bool handlers_are_keeping_ticks_out(void)
{
    return LOAD(keeps_ticks_out);
}
