#include "base/system/agent_path.h"

#include <unistd.h>

static char *agent_folder(void)
{
    g_autofree char *executable = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(executable ? executable : "/");
    return g_canonicalize_filename(AGENTS_FROM_BIN, folder);
}

char *agent_path(const char *name)
{
    g_autofree char *folder = agent_folder();
    return g_build_filename(folder, name, NULL);
}

bool agent_folder_is_missing(void)
{
    g_autofree char *folder = agent_folder();
    return !g_file_test(folder, G_FILE_TEST_IS_DIR);
}

/* The dynamic linker's lists cannot quote these characters. */
#define SEPARATORS " :"

/* A link to `folder` whose path has no SEPARATORS, or NULL. The link is not temporary, since the program may outlive
 * gpprof and go on starting programs. */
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

char *agent_path_for_linker(const char *name, GError **error)
{
    g_autofree char *folder = agent_folder();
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
