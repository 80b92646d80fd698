#include "report/analyser.h"
#include "report/text/writers.h"
#include "symbolizer/gmon/match.h"
#include "symbolizer/gmon/profile.h"
#include "tests/fuzz/support.h"

/* The program is the file `program` in the working folder. Whether the records fit it is not asked. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(ObjectFile) program = object_file_open("program");
    g_auto(GmonRecords) records = gmon_records_create();
    g_assert(program);
    if (!gmon_records_add(&records, data, size, sizeof(void *), NULL))
        return 0;
    gmon_check_program(&records, 0, program, NULL);
    g_autoptr(Profile) profile = gmon_profile_create(&records, program, "fuzz", 0);
    uint64_t sampled_ns = 0;
    PROFILE_FOR_EACH (SampleRow, sample, profile, TABLE_SAMPLE)
        sampled_ns += sample->weight_ns;

    g_autoptr(Analysis) analysis = analysis_create(SIDES_BOTH);
    analysis->needs = NEEDS_LINES;
    analysis_add(analysis, profile);
    analysis_finish(analysis);
    g_assert(analysis->total == sampled_ns);

    TextChoices choices = {.by_line = true, .cutoff_percent = 0.5};
    for (TextPart part = 0; part <= PART_SOURCE; part++)
        text_choices_ask(&choices, part, NULL);
    FILE *out = fopen("/dev/null", "we");
    write_chosen_text(analysis, &choices, out);
    fclose(out);
    return 0;
}
