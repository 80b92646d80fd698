/* Tells the libraries that came with the system from those that the user can build again. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* `path` may be NULL. */
static inline bool path_is_system_library(const char *path)
{
    return path && (g_str_has_prefix(path, "/usr/lib/") || g_str_has_prefix(path, "/usr/lib64/") ||
                    g_str_has_prefix(path, "/lib/") || g_str_has_prefix(path, "/lib64/"));
}
