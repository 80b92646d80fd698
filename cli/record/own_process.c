#include "cli/record/own_process.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/record/crash_guard.h"
#include "symbolizer/binary.h"

enum { PASSING_DESCRIPTORS = 3, LEAST_DESCRIPTORS = 18 };

void own_process_lift_limits(void)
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
    own_process_lift_limits();
    umask(077);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    binary_survive_truncation();
    crash_guard_install();
    let_go_of_inherited_descriptors();
}

bool own_process_ran_out_of_descriptors(void)
{
    /* Descriptors are given out lowest first, so only the last few, which brief opens need, are checked. */
    int limit = getdtablesize();
    for (int fd = limit - PASSING_DESCRIPTORS; fd < limit; fd++)
        if (fcntl(fd, F_GETFD) == FD_CLOEXEC)
            return true;
    return limit < LEAST_DESCRIPTORS;
}
