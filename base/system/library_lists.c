#include "base/system/library_lists.h"

#include <stdlib.h>

#include "base/system/runtime_paths.h"

typedef struct {
    char *opened_later;
    char **paths;
} LibraryList;

struct LibraryLists {
    GHashTable *by_program; /* real path -> LibraryList */
};

static void free_list(gpointer data)
{
    LibraryList *list = data;
    g_free(list->opened_later);
    g_strfreev(list->paths);
    g_free(list);
}

LibraryLists *library_lists_create(void)
{
    LibraryLists *lists = g_new(LibraryLists, 1);
    lists->by_program = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_list);
    return lists;
}

void library_lists_destroy(LibraryLists *lists)
{
    if (!lists)
        return;
    g_hash_table_unref(lists->by_program);
    g_free(lists);
}

/* Runs the system's dynamic linker, never the linker that `program` names, since that file may be untrusted. */
static char *run_linker(const char *program, const char *opened_later)
{
    g_auto(GStrv) environment = g_get_environ();
    if (opened_later) {
        const char *given = g_getenv("LD_PRELOAD");
        g_autofree char *preloads = g_strjoin(":", given ? given : "", opened_later, NULL);
        environment = g_environ_setenv(environment, "LD_PRELOAD", preloads, TRUE);
    }
    const char *command[] = {DYNAMIC_LINKER, "--list", program, NULL};
    char *listing = NULL;
    g_spawn_sync(NULL, (char **)command, environment, G_SPAWN_STDERR_TO_DEV_NULL | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL,
                 NULL, &listing, NULL, NULL, NULL);
    return listing;
}

/* A line is "NAME => PATH (0xADDRESS)" or "PATH (0xADDRESS)"; the vdso's line has no path. */
static char **parse_listing(const char *listing)
{
    g_auto(GStrv) lines = g_strsplit(listing ? listing : "", "\n", 0);
    GPtrArray *paths = g_ptr_array_new();
    for (char **line = lines; *line; line++) {
        char *address = g_strrstr(*line, " (0x");
        if (!address)
            continue;
        *address = '\0';
        const char *arrow = strstr(*line, " => "), *path = arrow ? arrow + strlen(" => ") : g_strchug(*line);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(paths, g_strdup(path));
    }
    g_ptr_array_add(paths, NULL);
    return (char **)g_ptr_array_free(paths, FALSE);
}

char *const *library_lists_get(LibraryLists *lists, const char *program, const char *opened_later)
{
    static char *const none[] = {NULL};
    /* $ORIGIN is the folder of the file, and not of a link to it. */
    g_autofree char *path = realpath(program, NULL);
    if (!path || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return none;
    LibraryList *list = g_hash_table_lookup(lists->by_program, path);
    if (!list || (opened_later && g_strcmp0(opened_later, list->opened_later) != 0)) {
        g_autofree char *listing = run_linker(path, opened_later);
        list = g_memdup2(&(LibraryList){g_strdup(opened_later), parse_listing(listing)}, sizeof *list);
        g_hash_table_insert(lists->by_program, g_strdup(path), list);
    }
    return list->paths;
}
