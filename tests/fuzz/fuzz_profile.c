/* Whatever the reader accepts must be safe to report. */
#include "profile/file/reader.h"
#include "report/export/exports.h"
#include "report/text/writers.h"
#include "tests/fuzz/support.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, G_GNUC_UNUSED size_t capacity, unsigned seed)
{
    return input_mutate_in_place(data, size, seed);
}

static void export(bool as_trace, FILE *out)
{
    g_autoptr(Profile) profile = profile_read_with_timeline("profile", NULL);
    if (!profile)
        return;
    g_autoptr(Analysis) analysis = analysis_create(SIDES_BOTH);
    analysis->lines = line_times_create(NULL);
    g_autoptr(TraceEvents) events = as_trace ? trace_events_create(analysis) : NULL;
    g_autoptr(LineStacks) stacks = as_trace ? NULL : line_stacks_create(analysis);
    analysis_add(analysis, profile);
    analysis_finish(analysis);
    if (as_trace) {
        g_assert(trace_events_finish(events, NULL));
        write_trace(events, out);
        return;
    }
    line_stacks_finish(stacks);
    write_pprof(stacks, out);
    write_callgrind(stacks, out);
    write_csv(analysis, out);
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
    export(false, out);
    export(true, out);
    fclose(out);
    return 0;
}
