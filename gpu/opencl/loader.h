/* Finds out which kind of ICD loader OpenCL programs get. */
#pragma once
#include <limits.h>
#include <stdbool.h>

#include "base/system/library_lists.h"

/* Whether the file `program`, which is not run, names libOpenCL.so, would get a loader that has no layers, and does not
 * itself name the variable that lists drivers. False for a script, and if it cannot be told. */
bool opencl_loader_needs_listing(const char *program, LibraryLists *libraries);

typedef struct {
    char **environment;    /* The only input. */
    char loader[PATH_MAX]; /* Empty if there is none. */
    unsigned platform_count;
} OpenclTrial;

/* Loads the system's loader into this process, and has it start its drivers. For child_trial_run, with an OpenclTrial.
 */
void opencl_loader_try(void *results);
