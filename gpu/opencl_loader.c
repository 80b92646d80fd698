#include "gpu/opencl_loader.h"

#include <dlfcn.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "gpu/agent/records.h"

#define LOADER "libOpenCL.so"

/* The names of a program's libraries are near its start, and every program pays for this search. */
enum { NAMES_WITHIN = 8 << 20 };

static bool file_holds(const char *path, const char *text, size_t within)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    size_t size = file ? MIN(g_mapped_file_get_length(file), within) : 0;
    return size && memmem(g_mapped_file_get_contents(file), size, text, strlen(text));
}

/* The dynamic linker knows every rule of the search, and runs nothing when it only lists. The preload stands for a
 * program's dlopen. */
static char *find_loader(const char *program)
{
    Dl_info linker;
    if (!dladdr((void *)getauxval(AT_BASE), &linker))
        return NULL;
    const char *command[] = {linker.dli_fname, "--list", program, NULL};
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LD_PRELOAD", LOADER ".1", TRUE);
    g_autofree char *list = NULL;
    if (!g_spawn_sync(NULL, (char **)command, environment, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &list, NULL, NULL,
                      NULL))
        return NULL;
    g_autoptr(GRegex) line = g_regex_new("\t" LOADER ".1 => (.*) \\(0x", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(line, list, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

bool opencl_loader_needs_listing(const char *program)
{
    g_autofree char *found = g_find_program_in_path(program);
    /* $ORIGIN is the folder of the file, and not of a link to it. */
    g_autofree char *path = found ? realpath(found, NULL) : NULL;
    if (!path || !g_file_test(path, G_FILE_TEST_IS_REGULAR) || !file_holds(path, LOADER, NAMES_WITHIN))
        return false;
    g_autofree char *loader = find_loader(path);
    return loader && !file_holds(loader, OPENCL_LAYERS_VARIABLE, SIZE_MAX) &&
           !file_holds(path, OPENCL_DRIVERS_VARIABLE, SIZE_MAX);
}
