/* A check of the first bytes of a file that may be anything: a word of a command line, say. */
#pragma once
#include <stdbool.h>

/* False too for what is missing, unreadable or no regular file. */
bool file_starts_with(const char *path, const char *magic);

static inline bool file_is_script(const char *path)
{
    return file_starts_with(path, "#!");
}
