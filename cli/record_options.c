#include "cli/record_options.h"

#include <errno.h>
#include <getopt.h>
#include <unistd.h>

#include "cli/message.h"
#include "cli/report_habits.h"

enum { MAX_FREQUENCY_HZ = 100000, MIN_GPU_PERIOD = 5, MAX_GPU_PERIOD = 31 };

enum {
    GPU = 256,
    GPU_PERIOD,
    GPU_DRAIN,
    CUPTI,
    GPU_RECORDS,
    SAMPLER,
    WALL,
    PID,
    DELAY,
    DURATION,
    FROM_START,
    COUNT,
    HOOKS
};

bool option_parse_number(const char *what, const char *text, unsigned least, unsigned most, unsigned *number)
{
    guint64 value;
    if (!g_ascii_string_to_unsigned(text, 10, least, most, &value, NULL)) {
        message("%s must be a whole number from %u to %u, not '%s'", what, least, most, text);
        return false;
    }
    *number = value;
    return true;
}

bool option_parse_seconds(const char *option, const char *text, double least, uint64_t *ns)
{
    static const double MAX_SECONDS = 1e8;
    char *end;
    double seconds = g_ascii_strtod(text, &end);
    if (end == text || *end || !(seconds >= least && seconds <= MAX_SECONDS)) {
        message("%s must be a number of seconds from %g to %.0f, not '%s'", option, least, MAX_SECONDS, text);
        return false;
    }
    *ns = seconds * 1e9;
    return true;
}

static bool check_choice(const char *option, const char *text, const char *choices)
{
    g_auto(GStrv) words = g_strsplit(choices, ", ", 0);
    bool known = g_strv_contains((const char *const *)words, text);
    if (!known)
        message("%s must be one of %s, not '%s'", option, choices, text);
    return known;
}

static bool add_counted(char **counted, char *name)
{
    guint length = g_strv_length(counted);
    if (!*name || length == MAX_COUNTED) {
        message(*name ? "--count is given too often: there are only 4 hardware breakpoints"
                      : "--count needs the name of a function");
        return false;
    }
    if (!g_strv_contains((const char *const *)counted, name))
        counted[length] = name;
    return true;
}

bool option_parse_frequency(const char *text, unsigned *hz)
{
    return option_parse_number("the sampling rate (-F)", text, 1, MAX_FREQUENCY_HZ, hz);
}

bool option_parse_sampler(const char *text, SamplerKind *kind)
{
    *kind = g_str_equal(text, "perf") ? SAMPLER_PERF : g_str_equal(text, "ptrace") ? SAMPLER_PTRACE : SAMPLER_AUTO;
    return check_choice("--sampler", text, "auto, perf, ptrace");
}

static bool take_option(int option, char **argv, RecordOptions *options)
{
    unsigned period;
    switch (option) {
    case 'o':
        options->output = optarg;
        if (!*optarg)
            message("the output file (-o) has an empty name");
        return *optarg;
    case 'F':
        return option_parse_frequency(optarg, &options->frequency_hz);
    case SAMPLER:
        return option_parse_sampler(optarg, &options->sampler);
    case WALL:
        options->wall = true;
        return true;
    case COUNT:
        return add_counted(options->counted, optarg);
    case HOOKS:
        options->hooks = optarg;
        return check_choice("--hooks", optarg, "auto, on, off");
    case PID:
        return option_parse_number("--pid", optarg, 1, INT_MAX, &options->pid);
    case DELAY:
        return option_parse_seconds("--delay", optarg, 0, &options->delay_ns);
    case DURATION:
        return option_parse_seconds("--duration", optarg, 0.001, &options->duration_ns);
    case FROM_START:
        options->program_sets_window = g_str_equal(optarg, "off");
        return check_choice("--profile-from-start", optarg, "on, off");
    case GPU:
        options->gpu_mode = optarg;
        return check_choice("--gpu", optarg, "auto, sample, trace, off");
    case GPU_PERIOD:
        options->gpu_period = optarg;
        return option_parse_number("--gpu-period", optarg, MIN_GPU_PERIOD, MAX_GPU_PERIOD, &period);
    case GPU_DRAIN:
        options->gpu_drain = optarg;
        return check_choice("--gpu-drain", optarg, "timer, one-buffer, callbacks");
    case CUPTI:
        options->cupti = optarg;
        if (access(optarg, R_OK) == 0)
            return true;
        message("cannot read --cupti %s: %s", optarg, g_strerror(errno));
        return false;
    case GPU_RECORDS:
        options->gpu_records = optarg;
        return true;
    case 'h':
        options->help = true;
        return true;
    case 'V':
        options->version = true;
        return true;
    default:
        if (!explain_report_option_when_recording(option, argv))
            message_bad_option(option, argv);
        return false;
    }
}

bool record_options_parse(int argc, char **argv, RecordOptions *options)
{
    /* --p meant --pid before another option began so. */
    static const struct option known[] = {{"p", required_argument, NULL, PID},
                                          {"output", required_argument, NULL, 'o'},
                                          {"frequency", required_argument, NULL, 'F'},
                                          {"sampler", required_argument, NULL, SAMPLER},
                                          {"wall", no_argument, NULL, WALL},
                                          {"count", required_argument, NULL, COUNT},
                                          {"hooks", required_argument, NULL, HOOKS},
                                          {"pid", required_argument, NULL, PID},
                                          {"delay", required_argument, NULL, DELAY},
                                          {"duration", required_argument, NULL, DURATION},
                                          {"profile-from-start", required_argument, NULL, FROM_START},
                                          {"gpu", required_argument, NULL, GPU},
                                          {"gpu-period", required_argument, NULL, GPU_PERIOD},
                                          {"gpu-drain", required_argument, NULL, GPU_DRAIN},
                                          {"cupti", required_argument, NULL, CUPTI},
                                          {"gpu-records", required_argument, NULL, GPU_RECORDS},
                                          {"help", no_argument, NULL, 'h'},
                                          {"version", no_argument, NULL, 'V'},
                                          {0}};
    *options = (RecordOptions){.gpu_mode = "auto", .hooks = "auto"};
    /* "+": options after the program's name are the program's. */
    for (int option; (option = getopt_long(argc, argv, "+:o:F:hV", known, NULL)) != -1;)
        if (!take_option(option, argv, options))
            return false;
    options->program = optind < argc ? argv + optind : NULL;
    bool wants_gpu = g_str_equal(options->gpu_mode, "sample") || g_str_equal(options->gpu_mode, "trace") ||
                     options->gpu_period || options->gpu_drain || options->cupti || options->gpu_records ||
                     options->program_sets_window;
    if (options->help || options->version)
        return true;
    if (!options->program && !options->pid)
        message("no program to run (see gpprof --help)");
    else if (options->program && options->pid)
        message("give --pid or a program to run, not both");
    else if (options->pid && g_strcmp0(options->hooks, "on") == 0)
        message("--hooks=on needs gpprof to start the program; with --pid, use --count FUNCTION");
    else if (options->pid && wants_gpu)
        message("--pid profiles the host only, so it takes no GPU options; for the GPU, let gpprof start the program");
    else if (options->program_sets_window &&
             (options->delay_ns || options->duration_ns || g_str_equal(options->gpu_mode, "off")))
        message("--profile-from-start=off does not go with --delay, --duration or --gpu=off");
    else
        return true;
    return false;
}
