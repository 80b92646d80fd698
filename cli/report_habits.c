#include "cli/report_habits.h"

#include <getopt.h>

#include "cli/message.h"
#include "cli/report_gmon.h"
#include "cli/report_options.h"

/* Those of gprof that gpprof lacks. */
static const struct {
    const char *letters, *names, *advice;
} LACKING[] = {
    {"eE", "", "use -QNAME, or --ignore NAME"},
    {"fF", "", "use -qNAME, or --focus NAME"},
    {"nNk", " time no-time ", "use --focus NAME or --ignore NAME"},
    {"s", " sum ", "several files are summed as they are read"},
    {"CZm", " exec-counts no-exec-counts min-count ", "-p and -A show the calls"},
    {"t", " table-length ", "-l lists the hottest lines"},
    {"y", " separate-files ", "use -AFILE with -o"},
    {"L", " print-path inline-file-names ", "-A and --format=csv give the paths"},
    {"zc", " display-unused-functions static-call-graph ", "only functions with time or calls are listed"},
    {"a", " no-static ", "static functions have their own rows; -PNAME hides one"},
    {"v", " version ", "use gpprof --version"},
    {"dDiOrRSTw",
     " debug ignore-non-functions file-info file-format function-ordering file-ordering external-symbol-table "
     "traditional width ",
     "see gpprof report --help"},
};

/* As -x or --name; NULL if getopt found another fault. The caller frees it. */
static char *unknown_option(int result, char **argv)
{
    if (result != '?' || optopt < 0 || optopt > CHAR_MAX)
        return NULL;
    return optopt ? g_strdup_printf("-%c", optopt) : g_strndup(argv[optind - 1], strcspn(argv[optind - 1], "="));
}

bool explain_gprof_option(int result, char **argv)
{
    g_autofree char *option = unknown_option(result, argv);
    g_autofree char *word = option ? g_strdup_printf(" %s ", option + 2) : NULL;
    for (size_t i = 0; option && i < G_N_ELEMENTS(LACKING); i++) {
        if (option[1] == '-' ? strstr(LACKING[i].names, word) : strchr(LACKING[i].letters, option[1])) {
            message("gprof's option %s is not one of gpprof's: %s", option, LACKING[i].advice);
            return true;
        }
    }
    return false;
}

bool explain_report_option_when_recording(int result, char **argv)
{
    g_autofree char *option = unknown_option(result, argv);
    /* A known option that was given a value is unknown to getopt too. */
    bool is_for_report = option && !g_str_equal(option, "-h") && report_options_has(option);
    if (is_for_report)
        message("unknown option %s for recording: run gpprof PROGRAM and then gpprof report %s, or for a " DEFAULT_GMON
                ", gpprof report %s PROGRAM",
                option, option, option);
    return is_for_report;
}

void mention_gprof_operands(char **command)
{
    if (command[1] && is_gmon_file(command[1]) && is_program_file(command[0]))
        message("this runs %s, with %s as its argument; to read that file as gprof does: gpprof report %s %s",
                command[0], command[1], command[0], command[1]);
}
