#include "cli/top_options.h"

#include <getopt.h>
#include <stdio.h>

#include "cli/message.h"
#include "cli/record_options.h"

enum { INTERVAL = 256, SAMPLER };

void top_options_print_help(void)
{
    fputs("Usage: gpprof top [OPTIONS]\n"
          "\n"
          "Shows each GPU and the processes that use it, live. Press q to quit.\n"
          "\n"
          "  -p, --pid PID           show the hottest functions and the threads of this process and its children\n"
          "      --interval SECONDS  between refreshes (1)\n"
          "  -n, --iterations N      print N refreshes as plain lines, then stop\n"
          "  -F, --frequency HZ      host samples per second of CPU time (997)\n"
          "      --sampler KIND      auto: perf_event, or ptrace where that is refused; perf; ptrace\n"
          "\n"
          "See gpprof-top(1).\n",
          stdout);
}

static bool take_option(int option, char **argv, TopOptions *options)
{
    switch (option) {
    case 'p':
        return option_parse_number("--pid", optarg, 1, INT_MAX, &options->pid);
    case 'n':
        return option_parse_number("--iterations", optarg, 1, INT_MAX, &options->iterations);
    case 'F':
        return option_parse_frequency(optarg, &options->frequency_hz);
    case INTERVAL:
        return option_parse_seconds("--interval", optarg, 0.1, &options->interval_ns);
    case SAMPLER:
        return option_parse_sampler(optarg, &options->sampler);
    case 'h':
        return options->help = true;
    default:
        message_bad_option(option, argv);
        return false;
    }
}

bool top_options_parse(int argc, char **argv, TopOptions *options)
{
    static const struct option known[] = {{"pid", required_argument, NULL, 'p'},
                                          {"iterations", required_argument, NULL, 'n'},
                                          {"frequency", required_argument, NULL, 'F'},
                                          {"interval", required_argument, NULL, INTERVAL},
                                          {"sampler", required_argument, NULL, SAMPLER},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    *options = (TopOptions){.interval_ns = 1000000000};
    for (int option; (option = getopt_long(argc, argv, ":p:n:F:h", known, NULL)) != -1;)
        if (!take_option(option, argv, options))
            return false;
    if (optind < argc)
        message(
            "top takes no operand such as '%s'; name a process with --pid, or to profile top(1), run: gpprof -- top",
            argv[optind]);
    return optind == argc;
}
