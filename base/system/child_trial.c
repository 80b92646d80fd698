#include "base/system/child_trial.h"
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* A driver that has to wake eight GPUs takes many seconds. */
enum { LIMIT_S = 60, POLL_US = 2000, TRIAL_RETURNED = 77 };

static G_GNUC_NORETURN void run_trial(void (*trial)(void *results), void *results)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nothing, STDOUT_FILENO);
    dup2(nothing, STDERR_FILENO);
    trial(results);
    _exit(TRIAL_RETURNED);
}

/* A child that hangs inside the kernel may never end, so it is killed but not waited for. */
static char *await_trial(pid_t child)
{
    int status = 0;
    gint64 limit_us = g_get_monotonic_time() + LIMIT_S * G_USEC_PER_SEC;
    for (; waitpid(child, &status, WNOHANG) == 0; g_usleep(POLL_US)) {
        if (g_get_monotonic_time() > limit_us) {
            kill(child, SIGKILL);
            return g_strdup_printf("hung for %d s", LIMIT_S);
        }
    }
    if (WIFSIGNALED(status))
        return g_strdup_printf("crashed (%s)", g_strsignal(WTERMSIG(status)));
    return WEXITSTATUS(status) == TRIAL_RETURNED ? NULL : g_strdup("ended the process that tried it");
}

char *child_trial_run(void (*trial)(void *results), void *results, size_t size)
{
    void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return g_strdup_printf("could not be tried (%s)", g_strerror(errno));
    memcpy(shared, results, size);
    fflush(stdout);
    pid_t child = fork();
    if (child == 0)
        run_trial(trial, shared);
    char *mishap = child < 0 ? g_strdup_printf("could not be tried (%s)", g_strerror(errno)) : await_trial(child);
    memcpy(results, shared, size);
    munmap(shared, size);
    return mishap;
}
