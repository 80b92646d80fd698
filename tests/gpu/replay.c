/* Usage: replay RECORDS BINARIES PROFILE
 * Joins the raw records that `gpprof --gpu-records RECORDS` kept into a new profile, with no GPU. Host names come from
 * the files in the folder BINARIES. */
#include <stdio.h>

#include "cli/recording.h"
#include "gpu/join.h"
#include "gpu/record_log.h"

static bool replay(const char *records, const char *binaries, const char *profile, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(records, 0, error);
    ProfileWriter *writer = listing ? profile_writer_create(profile, error) : NULL;
    if (!writer)
        return false;
    g_autoptr(Recording) recording = recording_create(writer);
    g_autoptr(GpuJoin) join = gpu_join_create(
        (GpuJoinOutput){recording->builder, recording->threads, recording->binaries, recording->namer, NULL});
    binary_cache_use_folder(recording->binaries, binaries);
    profile_builder_run(recording->builder)->command = "replay";
    profile_builder_run(recording->builder)->complete = true;

    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(records, name, NULL);
        if (g_str_has_suffix(name, ".records") && !record_log_replay(path, gpu_join_handler(join), error))
            return false;
    }
    gpu_join_settle(join);
    gpu_join_finish(join);
    return recording_finish(recording, error);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (argc == 4 && replay(argv[1], argv[2], argv[3], &error))
        return 0;
    fprintf(stderr, "replay: %s\n", error ? error->message : "expected RECORDS BINARIES PROFILE");
    return 2;
}
