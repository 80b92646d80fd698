#include "cli/main/habits.h"

#include "cli/message.h"
#include "cli/record/options.h"
#include "cli/report/gmon.h"
#include "cli/report/option_table.h"

/* The options of gprof that gpprof lacks. `advice` is printed after the words "gpprof report". */
static const struct {
    const char *letters, *names, *advice;
} LACKING[] = {
    {"eE", "", "leaves a function out with -QNAME or --ignore NAME"},
    {"fFB", "", "keeps a function with -qNAME or --focus NAME"},
    {"nNk", " time no-time ", "chooses call paths with --focus NAME or --ignore NAME"},
    {"s", " sum ", "sums all the files that it is given, as in: gpprof report PROGRAM gmon.1 gmon.2"},
    {"CZm", " exec-counts no-exec-counts min-count ", "shows calls with -p and -A"},
    {"t", " table-length ", "lists the hottest lines with -l"},
    {"y", " separate-files ", "writes one file's source with -AFILE -o OUTPUT"},
    {"L", " print-path inline-file-names ", "gives paths with -A and --format=csv"},
    {"zc", " display-unused-functions static-call-graph ",
     "lists only what ran; to see whether a function is ever called, run: gpprof --count FUNCTION PROGRAM"},
    {"a", " no-static ", "gives static functions their own rows, and hides one with -PNAME"},
    {"dDiOrRSTw",
     " debug ignore-non-functions file-info file-format function-ordering file-ordering external-symbol-table "
     "traditional width ",
     "has nothing in its place (see gpprof report --help)"},
};

static const char *find_advice(const char *option)
{
    g_autofree char *word = g_strdup_printf(" %s ", option + 2);
    for (size_t i = 0; i < G_N_ELEMENTS(LACKING); i++)
        if (option[1] == '-' ? strstr(LACKING[i].names, word) : strchr(LACKING[i].letters, option[1]))
            return LACKING[i].advice;
    return NULL;
}

static bool explain_gprof_option(const char *option)
{
    const char *advice = find_advice(option);
    if (advice)
        message("gprof's option %s is not one of gpprof's: gpprof report %s", option, advice);
    else if (g_str_equal(option, "-v") || g_str_equal(option, "-V") || g_str_equal(option, "--version"))
        message("for the version, run: gpprof --version");
    else
        return false;
    return true;
}

bool explain_option_when_reporting(const char *option)
{
    if (explain_gprof_option(option))
        return true;
    bool is_for_recording = command_line_has(&RECORD_LINE, option);
    if (is_for_recording)
        message("%s is an option of recording, so it goes before the program (see gpprof --help)", option);
    return is_for_recording;
}

bool explain_option_when_recording(const char *option)
{
    if (command_line_has(&REPORT_LINE, option))
        message(
            "unknown option %s for recording%s: run gpprof PROGRAM and then gpprof report %s, or for a " DEFAULT_GMON
            ", gpprof report %s PROGRAM",
            option, g_str_equal(option, "-p") ? ", which attaches with --pid" : "", option, option);
    else if (g_str_equal(option, "-g") || g_str_equal(option, "--call-graph"))
        message("option %s is not needed, since gpprof always records call stacks", option);
    else
        return explain_gprof_option(option);
    return true;
}
