/* Fetches debug files from the debuginfod servers in DEBUGINFOD_URLS. With none set it does nothing. Thread-safe.
 *
 * A process shares its patience with its forks: once the servers have stalled, or have taken too long in all, only
 * the client's cache is used. One failure at most is noted. */
#pragma once
#include "symbolizer/elf/damage.h"
#include "symbolizer/elf/object_file.h"

/* The path of the file in the client's cache, or NULL. The caller checks its contents, and frees the path. */
char *debug_server_fetch(BuildId id, Damage *damage);
