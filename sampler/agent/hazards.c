/* Wrappers that stop the agent before a program filters its system calls or is traced, which ticks would disturb. */
#include <dlfcn.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sampler/agent/lifetime.h"
#include "sampler/agent/messages.h"
#include "sampler/agent/signal_calls.h"
#include "sampler/agent/threads.h"
#include "sampler/agent/tick_signal.h"

enum { TRACEE_SLOTS = 1024 };

/* How this process last resumed each thread that it traces, by tid. */
static int resumptions[TRACEE_SLOTS];
static bool is_tracer;

/* Libraries find out what the kernel has by calls that are meant to fail. */
static void before_seccomp(long operation, long flags, long filter)
{
    if (operation == SECCOMP_SET_MODE_STRICT ? !flags : operation == SECCOMP_SET_MODE_FILTER && filter)
        agent_stop(CAUSE_SECCOMP);
}

static void before_prctl(int option, long first, long second)
{
    if (option == PR_SET_SECCOMP)
        before_seccomp(first == SECCOMP_MODE_STRICT ? SECCOMP_SET_MODE_STRICT : SECCOMP_SET_MODE_FILTER, 0, second);
}

static void before_ptrace(int request, uint32_t tid)
{
    /* A child of vfork has no timers, and is checked again when it calls exec. */
    if (request == PTRACE_TRACEME && agent_enter_own_process()) {
        agent_leave();
        agent_stop(CAUSE_TRACED);
    }
    is_tracer |= (agent.pid || agent.is_dormant) && (request == PTRACE_ATTACH || request == PTRACE_SEIZE);
    if (request == PTRACE_CONT || request == PTRACE_SYSCALL || request == PTRACE_SINGLESTEP || request == PTRACE_SEIZE)
        resumptions[tid % TRACEE_SLOTS] = request == PTRACE_SEIZE ? PTRACE_CONT : request;
}

/* Another process's timers cannot be stopped from here, so its ticks are dropped before the tracer sees them. */
static bool drop_if_tick(pid_t tid, int stop_signal)
{
    siginfo_t information;
    information.si_code = SI_USER;
    if (stop_signal != TICK_SIGNAL || SYSCALL(ptrace, PTRACE_GETSIGINFO, tid, 0, &information) != 0 ||
        !tick_signal_is_tick(&information))
        return false;
    if (agent_enter()) {
        messages_send((Message){.kind = MESSAGE_UNSAMPLED, .pid = tid, .cause = CAUSE_TRACED, .name = "a process"});
        agent_leave();
    }
    int resumption = resumptions[tid % TRACEE_SLOTS];
    return SYSCALL(ptrace, resumption ? resumption : PTRACE_CONT, tid, 0, 0) == 0;
}

WRAPS(wait4);
static pid_t wait_as_tracer(pid_t pid, int *status, int options, struct rusage *usage)
{
    int own_status, *seen = status ? status : &own_status;
    pid_t found;
    do
        found = NEXT(wait4)(pid, seen, options, usage);
    while (found > 0 && WIFSTOPPED(*seen) && drop_if_tick(found, *seen >> 8));
    return found;
}

EXPORTED pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage)
{
    return (is_tracer ? wait_as_tracer : NEXT(wait4))(pid, status, options, usage);
}

WRAPS(waitpid);
EXPORTED pid_t waitpid(pid_t pid, int *status, int options)
{
    return is_tracer ? wait_as_tracer(pid, status, options, NULL) : NEXT(waitpid)(pid, status, options);
}

WRAPS(wait);
EXPORTED pid_t wait(int *status)
{
    return is_tracer ? wait_as_tracer(-1, status, 0, NULL) : NEXT(wait)(status);
}

WRAPS(waitid);
EXPORTED int waitid(idtype_t kind, id_t id, siginfo_t *news, int options)
{
    if (!is_tracer || !news)
        return NEXT(waitid)(kind, id, news, options);
    int result;
    do
        result = NEXT(waitid)(kind, id, news, options);
    while (result == 0 && news->si_pid && news->si_code == CLD_TRAPPED && drop_if_tick(news->si_pid, news->si_status));
    return result;
}

/* The wrappers take their arguments in the same registers whether or not declared variadic, and end in tail calls. */

WRAPS(prctl);
EXPORTED int wrapped_prctl(int option, long a, long b, long c, long d) __asm__("prctl");
int wrapped_prctl(int option, long a, long b, long c, long d)
{
    before_prctl(option, a, b);
    return ((__typeof__(&wrapped_prctl))(void *)NEXT(prctl))(option, a, b, c, d);
}

WRAPS(ptrace);
EXPORTED long wrapped_ptrace(int request, pid_t tid, void *address, void *data) __asm__("ptrace");
long wrapped_ptrace(int request, pid_t tid, void *address, void *data)
{
    before_ptrace(request, tid);
    return NEXT(ptrace)(request, tid, address, data);
}

WRAPS(syscall);
EXPORTED long wrapped_syscall(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");
long wrapped_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    __typeof__(&wrapped_syscall) next = (void *)NEXT(syscall);
    switch (agent.pid || agent.is_dormant ? (int)number : -1) {
    case SYS_seccomp:
        before_seccomp((int)a, (int)b, c);
        break;
    case SYS_prctl:
        before_prctl(a, b, c);
        break;
    case SYS_ptrace:
        before_ptrace(a, b);
        break;
    case SYS_rt_sigaction:
        return with_errno(signal_calls_bare_action(a, (const void *)b, (void *)c, d));
    case SYS_rt_sigprocmask:
        return with_errno(tick_signal_bare_mask(a, (const uint64_t *)b, (uint64_t *)c, d));
    case SYS_sigaltstack:
        return sigaltstack((const stack_t *)a, (stack_t *)b);
    case SYS_execve:
        return execve((const char *)a, (char **)b, (char **)c);
    default:
        break;
    }
#ifdef GUARDS_CALLS
    threads_pause_own();
    long result = next(number, a, b, c, d, e, f);
    threads_resume_own();
    return result;
#else
    return next(number, a, b, c, d, e, f);
#endif
}

WRAPS(dlsym);
static __attribute__((noinline)) void *find_in_library(void *library, const char *name)
{
    void *found = NEXT(dlsym)(library, name);
    return found == next_prctl.address     ? (void *)wrapped_prctl
           : found == next_ptrace.address  ? (void *)wrapped_ptrace
           : found == next_syscall.address ? (void *)wrapped_syscall
                                           : found;
}

/* Foreign-function interfaces, such as Python's ctypes, look up these functions in the C library itself. Any other
 * look-up is a tail call, since its answer depends on the caller. */
EXPORTED void *dlsym(void *library, const char *name)
{
    /* Whoever loads an interpreter, or a library that needs one, looks something up in it before it runs. */
    if (library != RTLD_NEXT && (library != RTLD_DEFAULT || bare_after(name, "Py")))
        agent_seek_python(library, NEXT(dlsym));
    if ((agent.pid || agent.is_dormant) && library != RTLD_DEFAULT && library != RTLD_NEXT &&
        (bare_after(name, "prctl") || bare_after(name, "ptrace") || bare_after(name, "syscall")))
        return find_in_library(library, name);
    return NEXT(dlsym)(library, name);
}
