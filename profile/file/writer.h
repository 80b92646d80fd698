/* The writer of a profile's batches to its SQLite file. One thread at a time. */
#pragma once
#include <stdbool.h>

#include "profile/profile.h"

typedef struct ProfileWriter ProfileWriter;

/* Creates `path` and its journal, which must not exist, for their owner alone. The code of an error is an errno.
 * A full disk is no error yet: each commit tries again. */
ProfileWriter *profile_writer_create(const char *path, GError **error);
void profile_writer_destroy(ProfileWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProfileWriter, profile_writer_destroy)

/* Commits all of `batch`, or none of it. A row replaces the one with its id. */
bool profile_writer_commit(ProfileWriter *writer, const Profile *batch, GError **error);

/* A writer for a new file at `path` that starts with what `writer` has committed. */
ProfileWriter *profile_writer_copy(const ProfileWriter *writer, const char *path, GError **error);

/* For a file whose writer was killed: takes back a commit that it had begun, and removes the journal.
 * False if nothing was ever committed. */
bool profile_writer_recover(const char *path);
