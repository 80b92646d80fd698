/* The input is a log of raw records. Whatever it holds, the profile that it gives must be readable. */
#include <unistd.h>

#include "gpu/back_ends.h"
#include "gpu/join/join.h"
#include "gpu/join/record_log.h"
#include "profile/file/reader.h"
#include "symbolizer/recording.h"
#include "tests/fuzz/support.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, G_GNUC_UNUSED size_t capacity, unsigned seed)
{
    return input_mutate_in_place(data, size, seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_assert(g_file_set_contents_full("input.records", (const char *)data, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    unlink("profile");
    g_autoptr(Recording) recording = recording_create(profile_writer_create("profile", NULL));
    binary_cache_use_folder(recording->binaries, "no-binaries");
    g_autoptr(GpuJoin) join = gpu_join_create((GpuJoinOutput){.builder = recording->builder,
                                                              .threads = recording->threads,
                                                              .binaries = recording->binaries,
                                                              .namer = recording->namer},
                                              GPU_BACK_ENDS);
    if (!record_log_replay("input.records", gpu_join_handler(join), NULL))
        return 0;
    gpu_join_settle(join);
    profile_builder_run(recording->builder)->end_ns = channel_now_ns();
    gpu_join_finish(join);

    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) profile = recording_finish(recording, &error) ? profile_read("profile", &error) : NULL;
    g_assert_no_error(error);
    g_assert(profile);
    return 0;
}
