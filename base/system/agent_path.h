/* The paths of the libraries that gpprof loads into programs. They are at a fixed path from gpprof's own file, so an
 * installed tree may be moved. The caller frees each path. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Where the library `name` is, unless this build lacks it. */
char *agent_path(const char *name);

/* A path to the library `name` that LD_PRELOAD and LD_AUDIT can hold, or NULL. */
char *agent_path_for_linker(const char *name, GError **error);

/* Every build has the agents' folder, so true means that gpprof was copied without it. */
bool agent_folder_is_missing(void);
#define MISSING_FOLDER_CURE "run the bin/gpprof that is beside its lib/gpprof, or a link to it, and not a copy"
