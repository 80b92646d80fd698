/* A check of whether an open file was overwritten in place, as by a rebuild. */
#pragma once
#include <stdbool.h>
#include <sys/stat.h>

/* Whether the file behind `fd` has been written to since `status` was taken. */
static inline bool file_changed_since(int fd, const struct stat *status)
{
    struct stat now;
    return fstat(fd, &now) != 0 || now.st_size != status->st_size || now.st_mtim.tv_sec != status->st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != status->st_mtim.tv_nsec;
}
