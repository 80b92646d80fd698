#include "base/system/temporary_folder.h"

#include <ftw.h>
#include <glib.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static char *own_folder;

static char *system_folder(void)
{
    /* A read-only container still has /dev/shm. */
    const char *candidates[] = {g_get_tmp_dir(), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++)
        if (g_file_test(candidates[i], G_FILE_TEST_IS_DIR) && access(candidates[i], W_OK | X_OK) == 0)
            return g_canonicalize_filename(candidates[i], NULL);
    return g_strdup(candidates[0]);
}

char *temporary_folder(void)
{
    return own_folder ? g_strdup(own_folder) : system_folder();
}

char *temporary_folder_create_lasting(void)
{
    g_autofree char *parent = system_folder();
    g_autofree char *folder = g_build_filename(parent, "gpprof-XXXXXX", NULL);
    if (!g_mkdtemp(folder))
        return NULL;
    chmod(folder, 0700); /* The umask may have taken permissions away. */
    return g_steal_pointer(&folder);
}

bool temporary_folder_create(void)
{
    own_folder = temporary_folder_create_lasting();
    return own_folder != NULL;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int type,
                        G_GNUC_UNUSED struct FTW *place)
{
    remove(path);
    return 0;
}

void temporary_folder_remove(void)
{
    /* A program that is still running may add a file meanwhile. */
    for (int try = 0; own_folder && try < 3 && rmdir(own_folder) != 0; try++)
        nftw(own_folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    g_clear_pointer(&own_folder, g_free);
}
