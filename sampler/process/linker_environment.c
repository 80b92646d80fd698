#include "sampler/process/linker_environment.h"

#include <unistd.h>

#include "gpu/injection.h"

/* The dynamic linker's lists cannot quote these. */
#define SEPARATORS " :"

/* A link to `folder` that can be listed, or NULL. It is not temporary, since the program may outlive gpprof and go on
 * starting others. */
static char *link_in_cache(const char *folder)
{
    g_autofree char *links = g_build_filename(g_get_user_cache_dir(), "gpprof", NULL);
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA1, folder, -1);
    g_autofree char *link = g_build_filename(links, name, NULL);
    if (!g_path_is_absolute(link) || strpbrk(link, SEPARATORS) || g_mkdir_with_parents(links, 0700) != 0)
        return NULL;
    g_autofree char *target = symlink(folder, link) == 0 ? g_strdup(folder) : g_file_read_link(link, NULL);
    return g_strcmp0(target, folder) == 0 ? g_steal_pointer(&link) : NULL;
}

char *count_environment_library(const char *name, GError **error)
{
    g_autofree char *folder = agent_injection_folder();
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (access(path, R_OK) != 0) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "%s is missing; install gpprof again", path);
        return NULL;
    }
    g_autofree char *listable = strpbrk(folder, SEPARATORS) ? link_in_cache(folder) : g_strdup(folder);
    if (!listable)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                    "the dynamic linker takes no path with a space or a colon; move gpprof from %s, or set "
                    "XDG_CACHE_HOME to a folder without them where it can make a link",
                    folder);
    return listable ? g_build_filename(listable, name, NULL) : NULL;
}

static char **append(char **environment, const char *variable, const char *item)
{
    const char *given = g_environ_getenv(environment, variable);
    if (given && strstr(given, item))
        return environment;
    g_autofree char *value = given && *given ? g_strconcat(given, ":", item, NULL) : g_strdup(item);
    return g_environ_setenv(environment, variable, value, TRUE);
}

char **count_environment_preload(char **environment, const char *library)
{
    /* AddressSanitizer refuses to start behind any preloaded library, lest that hide its own functions. */
    return append(append(environment, "LD_PRELOAD", library), "ASAN_OPTIONS", "verify_asan_link_order=0");
}

char **count_environment_audit(char **environment, const char *library)
{
    return append(environment, "LD_AUDIT", library);
}
