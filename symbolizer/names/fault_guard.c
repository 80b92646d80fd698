#include "symbolizer/names/fault_guard.h"

#include <glib.h>
#include <link.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { HANDLER_STACK_BYTES = 128 * 1024, INPUT_BYTES_PER_MS = 1024, CODE_RANGE_LIMIT = 8 };

typedef struct Guard {
    sigjmp_buf exit;
    volatile int64_t *allowance_ms;
    struct Guard *outer;
    bool has_ticked;
} Guard;

typedef struct {
    bool is_prepared;
    timer_t ticker; /* Sends SIGSEGV too, so that no signal is taken from the profiled program. */
    bool has_ticker;
    volatile bool is_ticking;
    void *handler_stack;
} ThreadState;

static _Thread_local ThreadState thread;
static _Thread_local Guard *volatile innermost;
static struct sigaction earlier_actions[NSIG];

/* Code that can be left at any instruction. libc and GLib cannot: they may hold a lock. */
static struct {
    uintptr_t start, size;
} lockless_code[CODE_RANGE_LIMIT];
static size_t lockless_count;

static int lockless_code_add(struct dl_phdr_info *module, G_GNUC_UNUSED size_t size, G_GNUC_UNUSED void *unused)
{
    const char *name = basename(module->dlpi_name);
    if (name[0] && !g_str_has_prefix(name, "libdw") && !g_str_has_prefix(name, "libelf"))
        return 0;
    for (int i = 0; i < module->dlpi_phnum && lockless_count < CODE_RANGE_LIMIT; i++) {
        if (module->dlpi_phdr[i].p_type != PT_LOAD || !(module->dlpi_phdr[i].p_flags & PF_X))
            continue;
        lockless_code[lockless_count].start = module->dlpi_addr + module->dlpi_phdr[i].p_vaddr;
        lockless_code[lockless_count++].size = module->dlpi_phdr[i].p_memsz;
    }
    return 0;
}

static bool is_in_lockless_code(const ucontext_t *context)
{
#ifdef __aarch64__
    uintptr_t pc = context->uc_mcontext.pc;
#else
    uintptr_t pc = context->uc_mcontext.gregs[REG_RIP];
#endif
    for (size_t i = 0; i < lockless_count; i++)
        if (pc - lockless_code[i].start < lockless_code[i].size)
            return true;
    return false;
}

static void ticker_set(long period_ms)
{
    struct timespec period = {.tv_nsec = period_ms * 1000 * 1000};
    thread.is_ticking = period_ms > 0;
    if (thread.has_ticker)
        timer_settime(thread.ticker, 0, &(struct itimerspec){period, period}, NULL);
}

/* Setting the ticker takes longer than most work, so it runs on until a tick finds no guard. A guard's first tick
 * therefore says nothing of how long it has run. */
static void tick_charge(const ucontext_t *context)
{
    if (!innermost)
        ticker_set(0);
    Guard *spent = NULL;
    for (Guard *guard = innermost; guard; guard = guard->outer) {
        if (guard->has_ticked && (*guard->allowance_ms -= FAULT_GUARD_TICK_MS) <= 0)
            spent = guard;
        guard->has_ticked = true;
    }
    if (spent && is_in_lockless_code(context))
        siglongjmp(spent->exit, 1);
}

static void signal_handle(int number, siginfo_t *cause, void *context)
{
    bool is_fault = cause->si_code > 0;
    if (cause->si_code == SI_TIMER) {
        tick_charge(context);
    } else if (is_fault && innermost) {
        siglongjmp(innermost->exit, 1);
    } else if (earlier_actions[number].sa_flags & SA_SIGINFO) {
        pthread_sigmask(SIG_BLOCK, &earlier_actions[number].sa_mask, NULL);
        earlier_actions[number].sa_sigaction(number, cause, context);
    } else if (is_fault || earlier_actions[number].sa_handler != SIG_IGN) {
        /* A fault recurs on return. */
        sigaction(number, &earlier_actions[number], NULL);
        if (!is_fault)
            raise(number);
    }
}

static gpointer process_prepare(G_GNUC_UNUSED gpointer unused)
{
    dl_iterate_phdr(lockless_code_add, NULL);
    struct sigaction action = {.sa_sigaction = signal_handle,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    sigaction(SIGSEGV, &action, &earlier_actions[SIGSEGV]);
    sigaction(SIGFPE, &action, &earlier_actions[SIGFPE]);
    return NULL;
}

static void thread_release(G_GNUC_UNUSED gpointer unused)
{
    if (thread.has_ticker)
        timer_delete(thread.ticker);
    if (thread.handler_stack)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    g_free(thread.handler_stack);
    thread = (ThreadState){0};
}

static void thread_prepare(void)
{
    static GOnce process_once = G_ONCE_INIT;
    static GPrivate releaser = G_PRIVATE_INIT(thread_release);
    g_once(&process_once, process_prepare, NULL);
    g_private_set(&releaser, &thread);
    thread.is_prepared = true;
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_DISABLE)) {
        thread.handler_stack = g_malloc(HANDLER_STACK_BYTES);
        sigaltstack(&(stack_t){.ss_sp = thread.handler_stack, .ss_size = HANDLER_STACK_BYTES}, NULL);
    }
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGFPE);
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGSEGV, ._sigev_un._tid = gettid()};
    thread.has_ticker = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &thread.ticker) == 0;
}

static bool attempt(Guard *guard, void (*work)(void *context), void *context)
{
    if (sigsetjmp(guard->exit, false))
        return false;
    innermost = guard;
    if (!thread.is_ticking)
        ticker_set(FAULT_GUARD_TICK_MS);
    work(context);
    return true;
}

bool fault_guard_run(void (*work)(void *context), void *context, int64_t *allowance_ms)
{
    if (!thread.is_prepared)
        thread_prepare();
    Guard guard = {.allowance_ms = allowance_ms, .outer = innermost};
    bool finished = attempt(&guard, work, context);
    innermost = guard.outer;
    return finished;
}

void fault_guard_allow_for(uint64_t input_bytes)
{
    if (innermost)
        *innermost->allowance_ms += (int64_t)(input_bytes / INPUT_BYTES_PER_MS);
}

void fault_guard_abandon(void)
{
    if (!innermost)
        abort();
    siglongjmp(innermost->exit, 1);
}

/* Takes the place of libc's for the libraries' assertions. Catching SIGABRT would not do: malloc raises it with its
 * lock held. */
void __assert_fail(const char *assertion, const char *file, unsigned line, const char *function)
{
    if (!innermost)
        fprintf(stderr, "%s:%u: %s: Assertion `%s' failed.\n", file, line, function, assertion);
    fault_guard_abandon();
}
