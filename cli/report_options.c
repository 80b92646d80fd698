#include "cli/report_options.h"

#include <math.h>

#include "cli/commands.h"
#include "cli/message.h"
#include "cli/report_habits.h"
#include "cli/report_text_options.h"

enum {
    FORMAT = 256,
    HOST_ONLY,
    GPU_ONLY,
    BY,
    FROM,
    TO,
    SOURCE_MAP,
    DEMANGLE,
    NO_DEMANGLE,
    PEAK_GFLOPS,
    PEAK_BANDWIDTH,
    KEEP,
    IGNORE = KEEP + FILTER_KINDS
};

#define SHORT_OPTIONS ":o:hI:" TEXT_SHORT_OPTIONS

static const struct option KNOWN[] = {{"output", required_argument, NULL, 'o'},
                                      {"format", required_argument, NULL, FORMAT},
                                      {"by", required_argument, NULL, BY},
                                      {"host-only", no_argument, NULL, HOST_ONLY},
                                      {"gpu-only", no_argument, NULL, GPU_ONLY},
                                      {"thread", required_argument, NULL, KEEP + FILTER_THREAD},
                                      {"process", required_argument, NULL, KEEP + FILTER_PROCESS},
                                      {"module", required_argument, NULL, KEEP + FILTER_MODULE},
                                      {"focus", required_argument, NULL, KEEP + FILTER_FUNCTION},
                                      {"range", required_argument, NULL, KEEP + FILTER_NAMED_RANGE},
                                      {"ignore-range", required_argument, NULL, IGNORE + FILTER_NAMED_RANGE},
                                      {"ignore-thread", required_argument, NULL, IGNORE + FILTER_THREAD},
                                      {"ignore-process", required_argument, NULL, IGNORE + FILTER_PROCESS},
                                      {"ignore-module", required_argument, NULL, IGNORE + FILTER_MODULE},
                                      {"ignore", required_argument, NULL, IGNORE + FILTER_FUNCTION},
                                      {"from", required_argument, NULL, FROM},
                                      {"to", required_argument, NULL, TO},
                                      {"source-map", required_argument, NULL, SOURCE_MAP},
                                      {"directory-path", required_argument, NULL, 'I'},
                                      {"demangle", optional_argument, NULL, DEMANGLE},
                                      {"no-demangle", no_argument, NULL, NO_DEMANGLE},
                                      {"peak-gflops", required_argument, NULL, PEAK_GFLOPS},
                                      {"peak-bandwidth", required_argument, NULL, PEAK_BANDWIDTH},
                                      {"help", no_argument, NULL, 'h'},
                                      /* These abbreviations were once unique. */
                                      {"b", required_argument, NULL, BY},
                                      {"p", required_argument, NULL, KEEP + FILTER_PROCESS},
                                      {"g", no_argument, NULL, GPU_ONLY}};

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

static bool parse_peak(const char *option, const char *unit, const char *text, double *peak)
{
    char *end;
    *peak = g_ascii_strtod(text, &end);
    if (!*end && *peak >= 1e-3 && *peak <= 1e12)
        return true;
    message("--%s must be a positive number of %s, such as 3350, not '%s'", option, unit, text);
    return false;
}

static bool parse_terms(const struct option *option, const char *list, Filter *filter)
{
    FilterKind kind = (option->val - KEEP) % FILTER_KINDS;
    g_autofree char *prefix = g_strdup_printf("--%s=", option->name);
    /* Commas are common in the names of functions and ranges. */
    g_auto(GStrv) patterns = g_strsplit(list, ",", kind >= FILTER_FUNCTION ? 1 : 0);
    if (!patterns[0] || g_strv_contains((const char *const *)patterns, "")) {
        message("--%s has an empty name", option->name);
        return false;
    }
    for (char **pattern = patterns; *pattern; pattern++)
        filter_add(filter, kind, option->val < IGNORE ? FILTER_KEEP : FILTER_IGNORE, prefix, *pattern);
    return true;
}

static bool parse_source_map(const char *text, SourceMap *map)
{
    g_auto(GStrv) folders = g_strsplit(text, "=", 2);
    if (g_strv_length(folders) != 2 || !*folders[0] || !*folders[1]) {
        message("--source-map must be two folders, as OLD=NEW, not '%s'", text);
        return false;
    }
    source_map_add(map, folders[0], folders[1]);
    g_autofree char *from_here = g_canonicalize_filename(folders[0], NULL);
    if (!g_str_equal(from_here, folders[0]))
        source_map_add(map, from_here, folders[1]);
    return true;
}

static void add_search_folders(const char *list, SourceMap *map)
{
    g_auto(GStrv) folders = g_strsplit(list, ":", 0);
    for (char **folder = folders; *folder; folder++)
        source_map_add(map, NULL, **folder ? *folder : ".");
}

/* The first, which has its full name. */
static const struct option *entry_of(int option)
{
    const struct option *entry = KNOWN;
    while (entry->val != option)
        entry++;
    return entry;
}

static bool apply(int option, ReportOptions *options, Analysis *analysis, TimeRange *range)
{
    switch (option) {
    case 'o':
        options->output = optarg;
        return true;
    case 'h':
        options->help = true;
        return true;
    case 'I':
        add_search_folders(optarg, options->source_map);
        return true;
    case DEMANGLE: /* Every style that gprof may be told is recognised anyway. */
    case NO_DEMANGLE:
        options->mangled = option == NO_DEMANGLE;
        return true;
    case SOURCE_MAP:
        return parse_source_map(optarg, options->source_map);
    case PEAK_GFLOPS:
        return parse_peak(entry_of(option)->name, "GFLOP/s", optarg, &analysis->roofline->given.gflops);
    case PEAK_BANDWIDTH:
        return parse_peak(entry_of(option)->name, "GB/s", optarg, &analysis->roofline->given.gbytes_per_second);
    case FORMAT:
        return parse_format(optarg, &options->format);
    case BY:
        return parse_grouping(optarg, &analysis->groups->grouping);
    case HOST_ONLY:
    case GPU_ONLY:
        return parse_sides(option == HOST_ONLY ? SIDES_HOST : SIDES_GPU, &analysis->sides);
    case FROM:
    case TO:
        return parse_seconds(entry_of(option)->name, optarg, option == FROM ? &range->from_ns : &range->to_ns);
    default:
        return is_text_option(option) ? text_option_apply(&options->text, option, optarg)
                                      : parse_terms(entry_of(option), optarg, analysis->filter);
    }
}

static bool check_together(const ReportOptions *options, const Analysis *analysis, TimeRange range)
{
    bool chooses_parts = options->text.by_line;
    for (int part = 0; part < PARTS; part++)
        chooses_parts |= options->text.parts[part].asked || options->text.parts[part].refused;
    if (range.from_ns >= range.to_ns)
        message("--to must be later than --from, which is 0 unless given");
    else if (chooses_parts && options->format->write != write_text)
        message("-p, -q, -l, -A and their kin choose parts of the text, not of --format=%s; --focus and --ignore work "
                "in all",
                options->format->name);
    else if (chooses_parts && analysis->groups->grouping != GROUP_NONE)
        message(
            "--by replaces the tables that -p, -q, -l, -A and their kin choose; a filter such as --thread keeps them");
    else
        return true;
    return false;
}

bool report_options_has(const char *option)
{
    if (option[1] != '-')
        return g_ascii_isalpha(option[1]) && strchr(SHORT_OPTIONS, option[1]);
    bool found = false;
    for (size_t i = 0; i < G_N_ELEMENTS(KNOWN); i++)
        found |= g_str_equal(option + 2, KNOWN[i].name);
    for (const struct option *known = TEXT_OPTIONS; known->name; known++)
        found |= g_str_equal(option + 2, known->name);
    return found;
}

bool report_options_parse(int argc, char **argv, ReportOptions *options, Analysis *analysis)
{
    static char *default_paths[] = {DEFAULT_PROFILE, NULL};
    g_autoptr(GArray) table = g_array_new(TRUE, FALSE, sizeof(struct option));
    g_array_append_vals(table, KNOWN, G_N_ELEMENTS(KNOWN));
    for (const struct option *option = TEXT_OPTIONS; option->name; option++)
        g_array_append_vals(table, option, 1);
    const struct option *known = &g_array_index(table, struct option, 0);

    TimeRange range = {0, TIME_RANGE_NO_END};
    *options = (ReportOptions){
        .format = report_format_find("text"), .text = text_options_defaults(), .source_map = source_map_create()};
    for (int option; (option = getopt_long(argc, argv, SHORT_OPTIONS, known, NULL)) != -1;) {
        if ((option == '?' || option == ':') && !explain_gprof_option(option, argv))
            message_bad_option(option, argv);
        if (option == '?' || option == ':' || !apply(option, options, analysis, &range))
            return false;
    }
    filter_set_range(analysis->filter, range);
    options->paths = optind < argc ? argv + optind : default_paths;
    return check_together(options, analysis, range);
}

void report_options_clear(ReportOptions *options)
{
    text_choices_clear(&options->text);
    source_map_destroy(options->source_map);
}
