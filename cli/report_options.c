#include "cli/report_options.h"

#include <getopt.h>
#include <math.h>

#include "cli/commands.h"
#include "cli/message.h"

enum { FORMAT = 256, HOST_ONLY, GPU_ONLY, BY, FROM, TO, KEEP, IGNORE = KEEP + FILTER_KINDS };

static const struct option KNOWN[] = {{"output", required_argument, NULL, 'o'},
                                      {"format", required_argument, NULL, FORMAT},
                                      {"by", required_argument, NULL, BY},
                                      {"host-only", no_argument, NULL, HOST_ONLY},
                                      {"gpu-only", no_argument, NULL, GPU_ONLY},
                                      {"thread", required_argument, NULL, KEEP + FILTER_THREAD},
                                      {"process", required_argument, NULL, KEEP + FILTER_PROCESS},
                                      {"module", required_argument, NULL, KEEP + FILTER_MODULE},
                                      {"focus", required_argument, NULL, KEEP + FILTER_FUNCTION},
                                      {"ignore-thread", required_argument, NULL, IGNORE + FILTER_THREAD},
                                      {"ignore-process", required_argument, NULL, IGNORE + FILTER_PROCESS},
                                      {"ignore-module", required_argument, NULL, IGNORE + FILTER_MODULE},
                                      {"ignore", required_argument, NULL, IGNORE + FILTER_FUNCTION},
                                      {"from", required_argument, NULL, FROM},
                                      {"to", required_argument, NULL, TO},
                                      {"help", no_argument, NULL, 'h'},
                                      {0}};

void report_options_print_help(void)
{
    fputs("Usage: gpprof report [OPTIONS] [FILE...]\n"
          "\n"
          "Several files are summed; the ranks of a job are also compared.\n"
          "\n"
          "  -o, --output FILE       write to FILE, not to standard output\n"
          "      --format FORMAT     text (the default), json or folded\n"
          "      --by KIND           divide the time by thread, process, module or rank\n"
          "\n"
          "Filters, which may be repeated; names may hold * and ?:\n"
          "      --thread LIST       keep these threads: tids, names, or main\n"
          "      --process LIST      keep these processes: pids or names\n"
          "      --module LIST       keep the time in these programs and libraries\n"
          "      --focus FUNCTION    keep the call paths through FUNCTION\n"
          "      --ignore-thread, --ignore-process, --ignore-module, --ignore\n"
          "                          leave those out instead\n"
          "      --from S, --to S    keep the time between these seconds of the run\n"
          "      --host-only         leave out the GPU, and show where the host waits for it\n"
          "      --gpu-only          leave out the host's own time\n"
          "\n"
          "See gpprof-report(1).\n",
          stdout);
}

static bool parse_format(const char *name, const ReportFormat **format)
{
    g_autofree char *names = report_format_names();
    if (!(*format = report_format_find(name)))
        message("--format must be %s, not '%s'", names, name);
    return *format != NULL;
}

static bool parse_grouping(const char *name, Grouping *grouping)
{
    for (*grouping = GROUP_THREAD; *grouping < GROUPINGS; ++*grouping)
        if (g_str_equal(name, grouping_name(*grouping)))
            return true;
    message("--by must be thread, process, module or rank, not '%s'", name);
    return false;
}

static bool parse_sides(Sides wanted, Sides *sides)
{
    if (*sides != SIDES_BOTH && *sides != wanted) {
        message("--host-only and --gpu-only exclude each other");
        return false;
    }
    *sides = wanted;
    return true;
}

static bool parse_seconds(const char *option, const char *text, uint64_t *ns)
{
    char *end;
    double seconds = g_ascii_strtod(text, &end);
    if (end == text || (*end && !g_str_equal(end, "s")) || !(seconds >= 0 && seconds <= 1e9)) {
        message("--%s must be seconds since the start of the run, such as 1.5, not '%s'", option, text);
        return false;
    }
    *ns = llround(seconds * 1e9);
    return true;
}

static bool parse_terms(const struct option *option, const char *list, Filter *filter)
{
    FilterKind kind = (option->val - KEEP) % FILTER_KINDS;
    g_autofree char *prefix = g_strdup_printf("--%s=", option->name);
    /* Commas are common in the names of functions. */
    g_auto(GStrv) patterns = g_strsplit(list, ",", kind == FILTER_FUNCTION ? 1 : 0);
    if (!patterns[0] || g_strv_contains((const char *const *)patterns, "")) {
        message("--%s has an empty name", option->name);
        return false;
    }
    for (char **pattern = patterns; *pattern; pattern++)
        filter_add(filter, kind, option->val < IGNORE ? FILTER_KEEP : FILTER_IGNORE, prefix, *pattern);
    return true;
}

bool report_options_parse(int argc, char **argv, ReportOptions *options, Analysis *analysis)
{
    static char *default_paths[] = {DEFAULT_PROFILE, NULL};
    TimeRange range = {0, TIME_RANGE_NO_END};
    bool valid = true;
    *options = (ReportOptions){.format = report_format_find("text")};
    for (int option, index = 0; valid && (option = getopt_long(argc, argv, ":o:h", KNOWN, &index)) != -1;) {
        if (option == 'o') {
            options->output = optarg;
        } else if (option == 'h') {
            options->help = true;
        } else if (option == FORMAT) {
            valid = parse_format(optarg, &options->format);
        } else if (option == BY) {
            valid = parse_grouping(optarg, &analysis->groups->grouping);
        } else if (option == HOST_ONLY || option == GPU_ONLY) {
            valid = parse_sides(option == HOST_ONLY ? SIDES_HOST : SIDES_GPU, &analysis->sides);
        } else if (option == FROM || option == TO) {
            valid = parse_seconds(KNOWN[index].name, optarg, option == FROM ? &range.from_ns : &range.to_ns);
        } else if (option >= KEEP) {
            valid = parse_terms(&KNOWN[index], optarg, analysis->filter);
        } else {
            message_bad_option(option, argv);
            valid = false;
        }
    }
    if (valid && range.from_ns >= range.to_ns) {
        message("--to must be later than --from, which is 0 unless given");
        return false;
    }
    filter_set_range(analysis->filter, range);
    options->paths = optind < argc ? argv + optind : default_paths;
    return valid;
}
