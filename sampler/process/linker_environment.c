#include "sampler/process/linker_environment.h"
#include <glib.h>

static char **append(char **environment, const char *variable, const char *item)
{
    const char *given = g_environ_getenv(environment, variable);
    if (given && strstr(given, item))
        return environment;
    g_autofree char *value = given && *given ? g_strconcat(given, ":", item, NULL) : g_strdup(item);
    return g_environ_setenv(environment, variable, value, TRUE);
}

char **linker_environment_preload(char **environment, const char *library)
{
    /* AddressSanitizer refuses to start behind any preloaded library, lest that hide its own functions. */
    return append(append(environment, "LD_PRELOAD", library), "ASAN_OPTIONS", "verify_asan_link_order=0");
}

char **linker_environment_audit(char **environment, const char *library)
{
    return append(environment, "LD_AUDIT", library);
}
