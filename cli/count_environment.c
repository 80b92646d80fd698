#include "cli/count_environment.h"

#include <unistd.h>

#include "cli/agent_injection.h"

char *count_environment_library(const char *name, GError **error)
{
    g_autofree char *agent = agent_injection_path();
    g_autofree char *folder = g_path_get_dirname(agent);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (access(path, R_OK) != 0)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "%s is missing; install gpprof again", path);
    else if (strpbrk(path, " :"))
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                    "the dynamic linker takes no path with a space or a colon; move gpprof from %s", folder);
    else
        return g_steal_pointer(&path);
    return NULL;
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
