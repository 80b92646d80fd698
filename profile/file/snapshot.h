/* A private copy of a profile and its rollback journal.
 *
 * A journal means that a commit was cut short or is under way; without locks, nothing tells which. SQLite undoes the
 * commit by writing to the file, which only a copy can allow. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *folder, *path, *journal_path;
    bool is_unlinked;
} FileSnapshot;

/* The path of the journal beside `path`, or NULL if there is none. The caller frees it. */
char *file_snapshot_find_journal(const char *path);

/* NULL with errno set. The copy is consistent if `path` did not change meanwhile. */
FileSnapshot *file_snapshot_create(const char *path);

/* Takes the copy's name away, once it is open and rolled back, so that it goes with the process. */
void file_snapshot_unlink(FileSnapshot *snapshot);

/* Removes the copy. */
void file_snapshot_destroy(FileSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileSnapshot, file_snapshot_destroy)
