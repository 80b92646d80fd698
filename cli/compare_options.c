#include "cli/compare_options.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/message.h"
#include "cli/record_options.h"

enum { MOST_RUNS = 10000, DEFAULT_MAX_SECONDS = 120 };
enum { FORMAT = 256, FAIL_IF_SLOWER, MAX_TIME, INPUT, CHECK_FILE, IGNORE_FAILURE, SAMPLER, CUPTI, WALL };

void print_compare_help(void)
{
    fputs("Usage: gpprof compare [OPTIONS] [A B...]\n"
          "\n"
          "Compares each B with A. Each is a quoted command, a saved profile, or several as a folder or quoted\n"
          "pattern. The default is gpprof.out.old and gpprof.out.\n"
          "\n"
          "  -r, --runs RUNS              run each command RUNS times, not until the result is settled (5 to 40)\n"
          "      --max-time SECONDS       without -r, start no runs that would end later than this (120)\n"
          "      --input FILE             give FILE to every run as its standard input (/dev/null)\n"
          "      --check-file FILE        compare this file, which each run writes, as well as standard output\n"
          "      --ignore-failure         compare exit statuses other than 0, instead of stopping\n"
          "      --fail-if-slower PERCENT exit 1 if a B is significantly slower, by more than PERCENT\n"
          "      --format FORMAT          text (the default), json, csv or html\n"
          "  -F HZ, --wall, --sampler KIND, --cupti PATH   as for recording\n"
          "\n"
          "Example: gpprof compare './app-O2 in.dat' './app-Ofast in.dat'\n"
          "See gpprof-compare(1).\n",
          stdout);
}

/* `unit` may follow it. */
static bool parse_amount(const char *option, const char *text, const char *unit, double *amount)
{
    char *end;
    *amount = g_ascii_strtod(text, &end);
    if (end > text && (!*end || g_str_equal(end, unit)) && isfinite(*amount) && *amount >= 0)
        return true;
    message("%s must be a number that is not negative, not '%s'", option, text);
    return false;
}

static bool parse_format(const char *format, CompareOptions *options)
{
    options->writer = g_str_equal(format, "text")   ? write_comparison_text
                      : g_str_equal(format, "json") ? write_comparison_json
                      : g_str_equal(format, "csv")  ? write_comparison_csv
                      : g_str_equal(format, "html") ? write_comparison_html
                                                    : NULL;
    if (!options->writer)
        message("--format must be text, json, csv or html, not '%s'", format);
    return options->writer != NULL;
}

static bool check_input(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        message("cannot read --input %s: %s", path, g_strerror(errno));
    else if (!S_ISREG(status.st_mode) && !g_str_equal(path, "/dev/null"))
        message("--input %s must be a regular file, since every run reads it from the start", path);
    else
        return true;
    return false;
}

static bool take_option(int option, char **argv, CompareOptions *options)
{
    switch (option) {
    case 'r':
        return option_parse_number("the number of runs (-r)", optarg, 1, MOST_RUNS, &options->runs);
    case MAX_TIME:
        return parse_amount("--max-time", optarg, "s", &options->max_seconds);
    case FAIL_IF_SLOWER:
        if (!parse_amount("--fail-if-slower", optarg, "%", &options->slower_limit))
            return false;
        options->slower_limit = 1 + options->slower_limit / 100;
        return true;
    case FORMAT:
        return parse_format(optarg, options);
    case INPUT:
        options->input = optarg;
        return check_input(optarg);
    case CHECK_FILE:
        g_ptr_array_add(options->files, optarg);
        return true;
    case IGNORE_FAILURE:
        options->ignore_failure = true;
        return true;
    case 'F':
    case SAMPLER:
    case CUPTI:
        g_ptr_array_add(options->record_words, option == 'F' ? "-F" : option == SAMPLER ? "--sampler" : "--cupti");
        g_ptr_array_add(options->record_words, optarg);
        return true;
    case WALL:
        g_ptr_array_add(options->record_words, "--wall");
        return true;
    case 'h':
        options->help = true;
        return true;
    default:
        message_bad_option(option, argv);
        return false;
    }
}

bool compare_options_parse(int argc, char **argv, CompareOptions *options)
{
    static const struct option known[] = {{"runs", required_argument, NULL, 'r'},
                                          {"max-time", required_argument, NULL, MAX_TIME},
                                          {"fail-if-slower", required_argument, NULL, FAIL_IF_SLOWER},
                                          {"format", required_argument, NULL, FORMAT},
                                          {"input", required_argument, NULL, INPUT},
                                          {"check-file", required_argument, NULL, CHECK_FILE},
                                          {"ignore-failure", no_argument, NULL, IGNORE_FAILURE},
                                          {"frequency", required_argument, NULL, 'F'},
                                          {"sampler", required_argument, NULL, SAMPLER},
                                          {"cupti", required_argument, NULL, CUPTI},
                                          {"wall", no_argument, NULL, WALL},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    static char *default_operands[] = {DEFAULT_PROFILE ".old", DEFAULT_PROFILE, NULL};
    *options = (CompareOptions){.max_seconds = DEFAULT_MAX_SECONDS,
                                .slower_limit = NAN,
                                .input = "/dev/null",
                                .files = g_ptr_array_new(),
                                .record_words = g_ptr_array_new(),
                                .writer = write_comparison_text};
    for (int option; (option = getopt_long(argc, argv, ":r:F:h", known, NULL)) != -1;)
        if (!take_option(option, argv, options))
            return false;

    int count = argc - optind;
    options->operands = count ? argv + optind : default_operands;
    if (options->help)
        return true;
    if (count == 1)
        message("nothing to compare '%s' with: give two or more commands or profiles", argv[optind]);
    else if (count > MOST_SIDES)
        message("at most %d sides can be compared; to make several profiles one side, quote their pattern", MOST_SIDES);
    else if (count == 0 && access(default_operands[0], F_OK) != 0)
        message("there is no %s to compare with: run gpprof on the program twice, or give two commands or profiles",
                default_operands[0]);
    else
        return true;
    return false;
}

void compare_options_clear(CompareOptions *options)
{
    g_clear_pointer(&options->files, g_ptr_array_unref);
    g_clear_pointer(&options->record_words, g_ptr_array_unref);
}
