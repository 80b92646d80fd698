#include "cli/top/options.h"

#include "cli/message.h"
#include "cli/option_values.h"

enum { INTERVAL = FIRST_LONG_OPTION, SAMPLER };

static const Option OPTIONS[] = {{'p', "pid", "PID", "show the functions and threads of this process"},
                                 {INTERVAL, "interval", "SECONDS", "the time between refreshes (1)"},
                                 {'n', "iterations", "N", "print N refreshes as plain lines, then stop"},
                                 FREQUENCY_OPTION,
                                 SAMPLER_OPTION(SAMPLER),
                                 {0}};

static const CommandLine LINE = {.command = "gpprof top",
                                 .usage = "Usage: gpprof top [OPTIONS]\n"
                                          "\n"
                                          "Shows each GPU and the busiest processes, live. Press q to quit.\n",
                                 .examples = "  gpprof top --pid $(pgrep -n solver)\n"
                                             "  gpprof top --interval 10 -n 360 >gpus.log\n",
                                 .options = OPTIONS};

static bool take_option(const Option *option, char *value, void *context)
{
    TopOptions *options = context;
    switch (option->id) {
    case 'p':
        return option_parse_count(option, value, 1, INT_MAX, &options->pid);
    case 'n':
        return option_parse_count(option, value, 1, INT_MAX, &options->iterations);
    case 'F':
        return option_parse_frequency(value, &options->frequency_hz);
    case INTERVAL:
        return option_parse_seconds(option, value, 0.1, &options->interval_ns);
    default:
        return option_parse_sampler(option, value, &options->sampler);
    }
}

bool top_options_parse(int argc, char **argv, TopOptions *options)
{
    *options = (TopOptions){.interval_ns = 1000000000};
    char **operands = command_line_parse(&LINE, argc, argv, take_option, options);
    if (operands && *operands)
        message(
            "top takes no operand such as '%s'; name a process with --pid, or to profile top(1), run: gpprof -- top",
            *operands);
    return operands && !*operands;
}
