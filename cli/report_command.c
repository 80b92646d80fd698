#include <errno.h>
#include <getopt.h>
#include <sys/stat.h>

#include "cli/commands.h"
#include "cli/message.h"
#include "cli/output_file.h"
#include "profile/file_reader.h"
#include "report/writers.h"

typedef void Writer(const Analysis *analysis, FILE *out);

typedef struct {
    const char *output;
    Writer *writer;
    Sides sides;
    bool help;
} ReportOptions;

static void print_report_help(void)
{
    fputs("Usage: gpprof report [OPTIONS] [FILE...]\n"
          "\n"
          "  -o, --output FILE       write to FILE, not to standard output\n"
          "      --format FORMAT     text (the default), json or folded\n"
          "      --host-only         leave out the GPU, and show where the host waits for it\n"
          "      --gpu-only          leave out the host's own time\n"
          "\n"
          "See gpprof-report(1).\n",
          stdout);
}

static Writer *writer_named(const char *format)
{
    static const struct {
        const char *name;
        Writer *writer;
    } formats[] = {{"text", write_text}, {"json", write_json}, {"folded", write_folded}};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_equal(format, formats[i].name))
            return formats[i].writer;
    message("--format must be text, json or folded, not '%s'", format);
    return NULL;
}

static bool parse_options(int argc, char **argv, ReportOptions *options)
{
    enum { FORMAT = 256, HOST_ONLY, GPU_ONLY };
    static const struct option known[] = {{"output", required_argument, NULL, 'o'},
                                          {"format", required_argument, NULL, FORMAT},
                                          {"host-only", no_argument, NULL, HOST_ONLY},
                                          {"gpu-only", no_argument, NULL, GPU_ONLY},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    for (int option; (option = getopt_long(argc, argv, ":o:h", known, NULL)) != -1;) {
        Sides sides = option == HOST_ONLY ? SIDES_HOST : SIDES_GPU;
        switch (option) {
        case 'o':
            options->output = optarg;
            break;
        case 'h':
            options->help = true;
            break;
        case FORMAT:
            options->writer = writer_named(optarg);
            if (!options->writer)
                return false;
            break;
        case HOST_ONLY:
        case GPU_ONLY:
            if (options->sides != SIDES_BOTH && options->sides != sides) {
                message("--host-only and --gpu-only exclude each other");
                return false;
            }
            options->sides = sides;
            break;
        default:
            message_bad_option(option, argv);
            return false;
        }
    }
    return true;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool add_profile(Analysis *analysis, const char *path, const char *output)
{
    if (output && is_same_file(path, output)) {
        message("-o %s would overwrite the profile that is being read", output);
        return false;
    }
    g_autofree char *leftover = output_file_find_leftover(path);
    if (leftover)
        message("%s is from a run that has not finished; it can be reported too", leftover);

    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) profile = profile_read(path, &error);
    if (profile)
        analysis_add(analysis, profile);
    else
        message("%s", error->message);
    return profile != NULL;
}

static bool write_report(const Analysis *analysis, const ReportOptions *options)
{
    FILE *out = options->output ? fopen(options->output, "we") : stdout;
    bool written = out != NULL;
    if (out) {
        options->writer(analysis, out);
        written = !ferror(out);
        written &= (options->output ? fclose(out) : fflush(out)) == 0;
    }
    if (!written && errno != EPIPE)
        message("cannot write %s: %s", options->output ? options->output : "the report", g_strerror(errno));
    return written;
}

int report_command(int argc, char **argv)
{
    ReportOptions options = {.writer = write_text};
    if (!parse_options(argc, argv, &options))
        return EXIT_BAD_INPUT;
    if (options.help) {
        print_report_help();
        return 0;
    }

    g_autoptr(Analysis) analysis = analysis_create(options.sides);
    char *default_paths[] = {DEFAULT_PROFILE, NULL};
    for (char **path = optind < argc ? argv + optind : default_paths; *path; path++)
        if (!add_profile(analysis, *path, options.output))
            return EXIT_BAD_INPUT;
    analysis_finish(analysis);
    return write_report(analysis, &options) ? 0 : EXIT_BAD_INPUT;
}
