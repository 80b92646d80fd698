#include "gpu/opencl/loader.h"

#include <dlfcn.h>
#include <glib.h>
#include <string.h>

#include "gpu/agent/variables.h"
#include <link.h>
#include <unistd.h>

#define LOADER "libOpenCL.so"

/* The names of a program's libraries are near its start, and every program pays for this search. */
enum { NAMES_WITHIN = 8 << 20 };

static bool file_holds(const char *path, const char *text, size_t within)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    size_t size = file ? MIN(g_mapped_file_get_length(file), within) : 0;
    return size && memmem(g_mapped_file_get_contents(file), size, text, strlen(text));
}

bool opencl_loader_needs_listing(const char *program, LibraryLists *libraries)
{
    if (!g_file_test(program, G_FILE_TEST_IS_REGULAR) || !file_holds(program, LOADER, NAMES_WITHIN))
        return false;
    for (char *const *library = library_lists_get(libraries, program, LOADER ".1"); *library; library++)
        if (g_str_has_prefix(basename(*library), LOADER))
            return !file_holds(*library, OPENCL_LAYERS_VARIABLE, SIZE_MAX) &&
                   !file_holds(program, OPENCL_DRIVERS_VARIABLE, SIZE_MAX);
    return false;
}

void opencl_loader_try(void *results)
{
    OpenclTrial *trial = results;
    environ = trial->environment;
    void *loader = dlopen(LOADER ".1", RTLD_NOW | RTLD_LOCAL);
    int (*get_platforms)(unsigned, void *, unsigned *) = loader ? dlsym(loader, "clGetPlatformIDs") : NULL;
    struct link_map *file;
    if (!get_platforms || dlinfo(loader, RTLD_DI_LINKMAP, &file) != 0)
        return;
    g_strlcpy(trial->loader, file->l_name, sizeof trial->loader);
    get_platforms(0, NULL, &trial->platform_count);
}
