#include "profile/file/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define PARTIAL_SUFFIX ".partial"

enum { MAX_RENAME_TRIES = 100 };

/* What would make the final renaming fail, or do harm; NULL if nothing. */
static const char *obstacle_to_replacing(const char *path)
{
    struct stat status, folder_status;
    if (lstat(path, &status) != 0)
        return NULL;
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return g_strerror(EISDIR);
    /* A symbolic link is refused too, since /dev/stdout is a link. */
    if (!S_ISREG(status.st_mode))
        return "it is not a regular file";
    g_autofree char *folder = g_path_get_dirname(path);
    bool protected = stat(folder, &folder_status) == 0 && (folder_status.st_mode & S_ISVTX) && geteuid() != 0 &&
                     geteuid() != status.st_uid && geteuid() != folder_status.st_uid;
    return protected ? "it belongs to another user" : NULL;
}

static ProfileWriter *open_partial(OutputFile *file, const char *path, GError **error)
{
    /* Pids repeat: from one container to the next, and between the machines that share a folder. */
    for (unsigned number = getpid();; number++) {
        g_autoptr(GError) obstacle = NULL;
        g_free(file->partial_path);
        file->partial_path = g_strdup_printf("%s.%u" PARTIAL_SUFFIX, path, number);
        ProfileWriter *writer = profile_writer_create(file->partial_path, &obstacle);
        if (writer)
            return writer;
        if (obstacle->code != EEXIST) {
            g_propagate_prefixed_error(error, g_steal_pointer(&obstacle), "cannot write %s: ", path);
            g_clear_pointer(&file->partial_path, g_free);
            return NULL;
        }
    }
}

ProfileWriter *output_file_open(OutputFile *file, const char *path, GError **error)
{
    output_file_clear(file);
    if (!path) {
        g_autofree char *folder = temporary_folder();
        g_autofree char *scratch = g_build_filename(folder, "gpprof", NULL);
        return open_partial(file, scratch, error);
    }

    g_autofree char *old_path = g_strconcat(path, ".old", NULL);
    const char *blocked = obstacle_to_replacing(path) || access(path, F_OK) != 0 ? path : old_path;
    if (obstacle_to_replacing(blocked)) {
        g_set_error(error, PROFILE_ERROR, 0, "cannot write %s: %s", blocked, obstacle_to_replacing(blocked));
        return NULL;
    }
    file->path = g_strdup(path);
    return open_partial(file, path, error);
}

bool output_file_retire(const char *path)
{
    g_autofree char *old_path = g_strconcat(path, ".old", NULL);
    return rename(path, old_path) == 0;
}

bool output_file_publish(const OutputFile *file, GError **error)
{
    if (!file->path)
        return true;
    /* Another run may take the name between the rename to FILE.old and the rename to FILE. On gVisor's overlay file
     * system, RENAME_NOREPLACE finds a vacated name taken for ever. */
    for (int tries = 1; renameat2(AT_FDCWD, file->partial_path, AT_FDCWD, file->path, RENAME_NOREPLACE) != 0; tries++) {
        bool taken = errno == EEXIST && tries < MAX_RENAME_TRIES;
        bool vacated = access(file->partial_path, F_OK) == 0 && (output_file_retire(file->path) || errno == ENOENT);
        if (vacated && taken)
            continue;
        /* Network file systems lack RENAME_NOREPLACE. */
        if (vacated && rename(file->partial_path, file->path) == 0)
            break;
        g_set_error(error, PROFILE_ERROR, 0, "cannot rename %s to %s: %s", file->partial_path, file->path,
                    g_strerror(errno));
        return false;
    }
    return true;
}

void output_file_discard(const OutputFile *file)
{
    unlink(file->partial_path);
}

void output_file_clear(OutputFile *file)
{
    if (!file->path && file->partial_path)
        output_file_discard(file);
    g_clear_pointer(&file->path, g_free);
    g_clear_pointer(&file->partial_path, g_free);
}

char *output_file_find_leftover(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    const char *base_name = basename(path);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        const char *rest = g_str_has_prefix(name, base_name) ? name + strlen(base_name) : "";
        if (rest[0] == '.' && g_str_equal(rest + 1 + strspn(rest + 1, "0123456789"), PARTIAL_SUFFIX))
            return g_strconcat(path, rest, NULL);
    }
    return NULL;
}
