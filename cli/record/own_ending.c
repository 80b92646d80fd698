#include "cli/record/own_ending.h"

#include <glib.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { INTERRUPT_GRACE_US = 2000000 };

static gint64 interruptible_from_us;

static void unblock(int signal_number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
}

/* A shell must see the signal that killed the program. gpprof dumps no core, which would replace the program's. */
static void die_by_signal(int signal_number)
{
    prctl(PR_SET_DUMPABLE, 0);
    signal(signal_number, SIG_DFL);
    unblock(signal_number);
    raise(signal_number);
}

int own_ending_like(int wait_status)
{
    if (WIFEXITED(wait_status))
        return WEXITSTATUS(wait_status);
    die_by_signal(WTERMSIG(wait_status));
    return 128 + WTERMSIG(wait_status);
}

static void interrupt_if_late(int signal_number)
{
    if (g_get_monotonic_time() >= interruptible_from_us)
        die_by_signal(signal_number);
}

void own_ending_allow_late_interrupt(void)
{
    interruptible_from_us = g_get_monotonic_time() + INTERRUPT_GRACE_US;
    struct sigaction given;
    if (sigaction(SIGINT, NULL, &given) == 0 && given.sa_handler != SIG_IGN)
        sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt_if_late, .sa_flags = SA_RESTART}, NULL);
    unblock(SIGINT);
}
