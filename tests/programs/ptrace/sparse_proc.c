/* Preloaded, it hides the files of /proc that gVisor and some kernels lack. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = va_arg(arguments, mode_t);
    va_end(arguments);
    if (strncmp(path, "/proc/", strlen("/proc/")) == 0 &&
        (strstr(path, "/schedstat") || strstr(path, "/children") || strstr(path, "/loadavg"))) {
        errno = ENOENT;
        return -1;
    }
    return openat(AT_FDCWD, path, flags, mode);
}
