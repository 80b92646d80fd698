#include "cli/record/crash_guard.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cli/message.h"
#include "cli/record/own_ending.h"
#include "sampler/counting/load_listener.h"
#include "sampler/process/program.h"

enum { POLL_MS = 100, SPARE_STACK_BYTES = 1 << 16 };

static atomic_bool crashed;

/* Another thread may be holding the program in a ptrace stop. This runs in the handler, so it must not allocate. */
static void end_other_threads(void)
{
    struct dirent64 entries[8];
    int listing = open("/proc/self/task", O_RDONLY | O_CLOEXEC);
    for (ssize_t size; (size = getdents64(listing, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)((const char *)entries + at);
            pid_t tid = strtol(entry->d_name, NULL, 10);
            if (tid && tid != getpid())
                tgkill(getpid(), tid, SIGSEGV);
            at += entry->d_reclen;
        }
    }
}

static void outlast_program(int signal_number, siginfo_t *cause, G_GNUC_UNUSED void *context)
{
    Program *program = program_running();
    if (cause->si_code <= 0 && cause->si_pid != getpid()) {
        if (program && cause->si_pid != program_pid(program))
            kill(program_pid(program), signal_number);
        return;
    }
    bool first = !atomic_exchange(&crashed, true);
    if (gettid() != getpid()) {
        if (first)
            tgkill(getpid(), getpid(), SIGSEGV);
        syscall(SYS_exit, 0);
    }
    static const char text[] = "gpprof: crashed or ran out of memory (see ulimit -v); the program is not affected\n";
    G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, text, sizeof text - 1);
    end_other_threads();
    load_listener_abandon();
    ProgramEnd end = {0};
    if (program)
        program_forgo_usage(program);
    while (program && !program_wait(program, -1, POLL_MS, &end))
        continue;
    _exit(end.status ? own_ending_like(end.status) : EXIT_OWN_FAILURE);
}

void crash_guard_install(void)
{
    struct sigaction given;
    /* A sanitizer's handler has more to say. */
    if (sigaction(SIGSEGV, NULL, &given) != 0 || (given.sa_handler != SIG_DFL && given.sa_handler != SIG_IGN))
        return;
    /* Out of memory, the stack cannot grow either. */
    static char spare_stack[SPARE_STACK_BYTES];
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);

    static const int signals[] = {SIGSEGV, SIGILL, SIGFPE, SIGTRAP, SIGABRT};
    struct sigaction action = {.sa_sigaction = outlast_program, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigemptyset(&action.sa_mask);
    sigaddset(&action.sa_mask, SIGSEGV);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaction(signals[i], &action, NULL);
    pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, NULL);
}
