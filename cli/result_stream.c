#include "cli/result_stream.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/message.h"

static const char *unfinished_path;

bool result_stream_spares(const char *path, const char *input)
{
    struct stat written, read;
    bool overwrites = path && stat(path, &written) == 0 && stat(input, &read) == 0 && S_ISREG(read.st_mode) &&
                      written.st_dev == read.st_dev && written.st_ino == read.st_ino;
    if (overwrites)
        message("-o %s would overwrite a file that is being read", path);
    return !overwrites;
}

FILE *result_stream_open(const char *path)
{
    /* So that ulimit -f is a failed write, as a full disk is. */
    signal(SIGXFSZ, SIG_IGN);
    FILE *out = path ? fopen(path, "we") : stdout;
    if (out)
        unfinished_path = path;
    else
        message("cannot write %s: %s", path, g_strerror(errno));
    return out;
}

void result_stream_abandon(void)
{
    /* Only a regular file can be truncated. A link to one, such as /dev/stdout, stays. */
    struct stat status;
    if (unfinished_path && truncate(unfinished_path, 0) == 0 && lstat(unfinished_path, &status) == 0 &&
        S_ISREG(status.st_mode))
        unlink(unfinished_path);
}

bool result_stream_close(FILE *out, const char *path, const char *what)
{
    bool written = !ferror(out);
    written &= (path ? fclose(out) : fflush(out)) == 0;
    if (!written && errno != EPIPE)
        message("cannot write %s: %s", path ? path : what, g_strerror(errno));
    if (!written)
        result_stream_abandon();
    unfinished_path = NULL;
    return written;
}
