#include "cli/own_process.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "symbolizer/binary.h"

static void harden_own_process(void)
{
    /* Every binary that the program maps stays open. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    binary_survive_truncation();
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
    harden_own_process();
    let_go_of_inherited_descriptors();
}
