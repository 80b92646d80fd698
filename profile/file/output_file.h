/* Where a profile goes: FILE.PID.partial while it is recorded, and FILE only once it is whole. */
#pragma once
#include <stdbool.h>

#include "base/system/temporary_folder.h"
#include "profile/file/writer.h"

typedef struct {
    char *path; /* NULL for a profile that is not to be kept. */
    char *partial_path;
} OutputFile;

/* With a NULL `path`, the profile goes to the run's temporary folder. */
ProfileWriter *output_file_open(OutputFile *file, const char *path, GError **error);

/* Renames the previous profile to FILE.old, and the partial file to FILE. */
bool output_file_publish(const OutputFile *file, GError **error);

/* Renames `path` to `path`.old. False, with errno set, if it cannot. */
bool output_file_retire(const char *path);

/* Removes the partial file, when it holds nothing. */
void output_file_discard(const OutputFile *file);

void output_file_clear(OutputFile *file);

/* A partial file beside `path`, or NULL. The caller frees it. */
char *output_file_find_leftover(const char *path);
