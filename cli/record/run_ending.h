/* What follows the program's end: saving the profile, and what the user is told. In a parallel job rank 0 speaks for
 * all, and another rank says one line, only if it has crashed or could not save. */
#pragma once
#include "base/system/rank.h"
#include "profile/file/output_file.h"
#include "symbolizer/recording.h"

typedef struct {
    const char *name; /* As given with -o, or the default. */
    Rank rank;
    OutputFile file;
    GError *not_saved; /* Why a one-shot run has to do without its default file. */
    bool then_report;
} RunOutput;

/* False, after a message, if the profile is not where it should be. */
bool run_ending_save_and_report(const RunOutput *output, Recording *recording, int wait_status);
