#include "cli/record/own_process.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/record/crash_guard.h"
#include "symbolizer/binary.h"

enum { INTERRUPT_GRACE_US = 2000000, PASSING_DESCRIPTORS = 3, LEAST_DESCRIPTORS = 18 };

static gint64 interruptible_from_us;

static void unblock(int signal_number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
}

/* So that a shell sees the same death; but a core file would be gpprof's, in place of the program's. */
static void die_by_signal(int signal_number)
{
    prctl(PR_SET_DUMPABLE, 0);
    signal(signal_number, SIG_DFL);
    unblock(signal_number);
    raise(signal_number);
}

int own_process_end_like(int wait_status)
{
    if (WIFEXITED(wait_status))
        return WEXITSTATUS(wait_status);
    die_by_signal(WTERMSIG(wait_status));
    return 128 + WTERMSIG(wait_status);
}

/* Soft limits are meant for the program. gpprof keeps open every binary that the program maps. */
static void lift_soft_limits(void)
{
    static const int resources[] = {RLIMIT_NOFILE, RLIMIT_AS, RLIMIT_DATA, RLIMIT_CPU, RLIMIT_NPROC};
    for (size_t i = 0; i < G_N_ELEMENTS(resources); i++) {
        struct rlimit limit;
        if (getrlimit(resources[i], &limit) != 0)
            continue;
        setrlimit(resources[i], &(struct rlimit){limit.rlim_max, limit.rlim_max});
        /* Each further arena reserves 64 MB. */
        if (resources[i] == RLIMIT_AS && limit.rlim_max != RLIM_INFINITY)
            mallopt(M_ARENA_MAX, 1);
    }
}

/* The other end of a pipe must see it close when the program closes it. gpprof's own descriptors close on exec. */
static void let_go_of_inherited_descriptors(void)
{
    g_autoptr(GDir) listing = g_dir_open("/proc/self/fd", 0, NULL);
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (const char *name; listing && nothing >= 0 && (name = g_dir_read_name(listing));) {
        int fd = g_ascii_strtoll(name, NULL, 10);
        if (fd != STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
            dup2(nothing, fd);
    }
    if (nothing >= 0)
        close(nothing);
}

void own_process_part_from_program(void)
{
    lift_soft_limits();
    umask(077);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    binary_survive_truncation();
    crash_guard_install();
    let_go_of_inherited_descriptors();
}

bool own_process_ran_out_of_descriptors(void)
{
    /* The lowest free number is always given out, and a few are needed in passing. */
    int limit = getdtablesize();
    for (int fd = limit - PASSING_DESCRIPTORS; fd < limit; fd++)
        if (fcntl(fd, F_GETFD) == FD_CLOEXEC)
            return true;
    return limit < LEAST_DESCRIPTORS;
}

static void interrupt_if_late(int signal_number)
{
    if (g_get_monotonic_time() >= interruptible_from_us)
        die_by_signal(signal_number);
}

void own_process_allow_late_interrupt(void)
{
    interruptible_from_us = g_get_monotonic_time() + INTERRUPT_GRACE_US;
    struct sigaction given;
    if (sigaction(SIGINT, NULL, &given) == 0 && given.sa_handler != SIG_IGN)
        sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt_if_late, .sa_flags = SA_RESTART}, NULL);
    unblock(SIGINT);
}
