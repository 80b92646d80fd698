#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/doctor.h"
#include "cli/message.h"
#include "report/display_text.h"

enum { EXIT_UNHEALTHY = 1, SUBJECT_WIDTH = 15, FINDING_WIDTH = 9 };

static void print_rest_of_line(const char *format, va_list arguments) G_GNUC_PRINTF(1, 0);
static void print_rest_of_line(const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *shown = display_text(text);
    puts(shown);
}

Finding doctor_finding(const char *subject, Finding finding, const char *format, ...)
{
    static const char *const words[] = {"ok", "limited", "FAILED", "absent"};
    printf("%-*s%-*s", SUBJECT_WIDTH, subject, FINDING_WIDTH, words[finding]);
    va_list arguments;
    va_start(arguments, format);
    print_rest_of_line(format, arguments);
    va_end(arguments);
    return finding;
}

void doctor_fix(FixPlace place, const char *format, ...)
{
    static const char *const places[] = {"as yourself:", "as root:", "in a container:"};
    printf("    fix %-*s", SUBJECT_WIDTH + FINDING_WIDTH - (int)strlen("    fix "), places[place]);
    va_list arguments;
    va_start(arguments, format);
    print_rest_of_line(format, arguments);
    va_end(arguments);
}

static void print_doctor_help(void)
{
    fputs("Usage: gpprof doctor [--cupti PATH]\n"
          "\n"
          "Tries what profiling needs, and prints the fix for what does not work. Run it as the user, and in the\n"
          "container or job, that will run the program.\n"
          "\n"
          "      --cupti PATH        check this libcupti, or the one in this folder\n"
          "  -h, --help              print this\n"
          "\n"
          "Exits with 1 if the host cannot be sampled, or if there is an NVIDIA GPU whose work cannot be timed.\n"
          "See gpprof-doctor(1).\n",
          stdout);
}

static int examine(const char *cupti)
{
    static const char *const gpu_outlooks[] = {[FINDING_OK] = "times and stalls",
                                               [FINDING_LIMITED] = "times, but no stalls",
                                               [FINDING_FAILED] = "no profile",
                                               [FINDING_ABSENT] = "there is no NVIDIA GPU to profile"};
    /* If it were ignored, the trials' statuses would be thrown away. */
    signal(SIGCHLD, SIG_DFL);
    const char *sampler = doctor_check_host();
    Finding gpu = doctor_check_cuda(cupti);
    doctor_check_opencl();
    printf("\nHost: %s%s. GPU: %s.\n", sampler ? "sampled through " : "no profile", sampler ? sampler : "",
           gpu_outlooks[gpu]);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        message("cannot write the findings: %s", g_strerror(errno));
        return EXIT_BAD_INPUT;
    }
    return sampler && gpu != FINDING_FAILED ? EXIT_SUCCESS : EXIT_UNHEALTHY;
}

int doctor_command(int argc, char **argv)
{
    enum { CUPTI = 256 };
    static const struct option known[] = {
        {"cupti", required_argument, NULL, CUPTI}, {"help", no_argument, NULL, 'h'}, {0}};
    g_autofree char *cupti = NULL;
    for (int option; (option = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
        if (option == 'h') {
            print_doctor_help();
            return EXIT_SUCCESS;
        }
        if (option != CUPTI) {
            message_bad_option(option, argv);
            return EXIT_BAD_INPUT;
        }
        g_free(cupti);
        cupti = g_canonicalize_filename(optarg, NULL);
    }
    if (optind < argc) {
        message("doctor takes no arguments; to profile a program of that name, run: gpprof -- doctor");
        return EXIT_BAD_INPUT;
    }
    return examine(cupti);
}
