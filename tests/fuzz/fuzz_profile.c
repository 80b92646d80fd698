/* Whatever the reader accepts must be safe to report. */
#include "profile/file_reader.h"
#include "report/writers.h"
#include "tests/fuzz/support.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, G_GNUC_UNUSED size_t capacity, unsigned seed)
{
    return input_mutate_in_place(data, size, seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_assert(g_file_set_contents_full("profile", (const char *)data, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    g_autoptr(Profile) profile = profile_read("profile", NULL);
    if (!profile)
        return 0;
    g_autoptr(Analysis) analysis = analysis_create(SIDES_BOTH);
    analysis_add(analysis, profile);
    analysis_finish(analysis);
    FILE *out = fopen("/dev/null", "we");
    write_text(analysis, out);
    write_json(analysis, out);
    write_folded(analysis, out);
    fclose(out);
    return 0;
}
