#include "base/system/helper_process.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Below this limit on processes or descriptors, the run cannot spare any for a helper. */
enum { LOW_LIMIT = 32 };

static bool is_low(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur < LOW_LIMIT;
}

bool helper_process_has_room(void)
{
    return !is_low(RLIMIT_NPROC) && !is_low(RLIMIT_NOFILE);
}

void helper_process_begin(const char *name, int fd)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    prctl(PR_SET_NAME, name);
    strncpy(program_invocation_name, name, strlen(program_invocation_name));
    dup2(fd, STDIN_FILENO);
    close(STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1);
}

void helper_process_end(pid_t pid, int fd)
{
    if (pid > 0 && kill(pid, SIGKILL) == 0)
        waitpid(pid, NULL, 0);
    if (fd >= 0)
        close(fd);
}
