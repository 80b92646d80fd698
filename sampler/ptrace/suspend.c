#include "sampler/ptrace/suspend.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <unistd.h>

static atomic_bool wanted;
static bool deferred;
static struct sigaction given_stop_action, given_continue_action;

static void note(int signal_number)
{
    wanted = signal_number == SIGTSTP;
}

void suspension_defer(void)
{
    sigset_t blocked;
    if (deferred || pthread_sigmask(SIG_BLOCK, NULL, &blocked) != 0 || sigismember(&blocked, SIGTSTP) ||
        sigaction(SIGTSTP, NULL, &given_stop_action) != 0 || given_stop_action.sa_handler != SIG_DFL)
        return;
    struct sigaction noting = {.sa_handler = note, .sa_flags = SA_RESTART};
    sigfillset(&noting.sa_mask);
    sigaction(SIGCONT, &noting, &given_continue_action);
    sigaction(SIGTSTP, &noting, NULL);
    deferred = true;
}

bool suspension_is_wanted(void)
{
    return wanted;
}

void suspension_allow(void)
{
    if (deferred)
        sigaction(SIGTSTP, &given_stop_action, NULL);
    /* Even if not `deferred`, since the handler may have been running on another thread during the last call. */
    if (atomic_exchange(&wanted, false))
        kill(getpid(), SIGTSTP);
    if (deferred)
        sigaction(SIGCONT, &given_continue_action, NULL);
    deferred = false;
}
