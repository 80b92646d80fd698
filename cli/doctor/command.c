#include <signal.h>
#include <stdio.h>

#include "base/text/display_text.h"
#include "cli/command_line.h"
#include "cli/commands.h"
#include "cli/doctor/doctor.h"
#include "cli/message.h"
#include "cli/result_stream.h"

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

static int examine(const char *cupti)
{
    static const char *const gpu_outlooks[] = {[FINDING_OK] = "times and stalls",
                                               [FINDING_LIMITED] = "times, but no stalls",
                                               [FINDING_FAILED] = "no profile",
                                               [FINDING_ABSENT] = "there is no NVIDIA GPU to profile"};
    /* If SIGCHLD were ignored, the trials' exit statuses would be thrown away. */
    signal(SIGCHLD, SIG_DFL);
    const char *sampler = doctor_check_host();
    Finding gpu = doctor_check_cuda(cupti);
    doctor_check_opencl();
    printf("\nHost: %s%s. GPU: %s.\n", sampler ? "sampled through " : "no profile", sampler ? sampler : "",
           gpu_outlooks[gpu]);
    if (!result_stream_close(stdout, NULL, "the findings"))
        return EXIT_BAD_INPUT;
    return sampler && gpu != FINDING_FAILED ? EXIT_SUCCESS : EXIT_UNHEALTHY;
}

/* A path that leads nowhere is a finding, not bad usage. */
static bool take_cupti(G_GNUC_UNUSED const Option *option, char *value, void *cupti)
{
    *(const char **)cupti = value;
    return true;
}

int doctor_command(int argc, char **argv)
{
    static const Option options[] = {
        {FIRST_LONG_OPTION, "cupti", "PATH", "check this libcupti, or the one in this folder"}, {0}};
    static const CommandLine line = {
        .command = "gpprof doctor",
        .usage = "Usage: gpprof doctor [OPTIONS]\n"
                 "\n"
                 "Tries what profiling needs, and prints the fix for what does not work. Run it as\n"
                 "the user, and in the container or job, that will run the program. It exits with\n"
                 "1 if the host cannot be sampled, or if an NVIDIA GPU's work cannot be timed.\n",
        .examples = "  gpprof doctor\n"
                    "  srun --gpus=1 gpprof doctor\n",
        .options = options};
    const char *given = NULL;
    char **operands = command_line_parse(&line, argc, argv, take_cupti, &given);
    if (operands && *operands)
        message("doctor takes no arguments; to profile a program of that name, run: gpprof -- doctor");
    if (!operands || *operands)
        return EXIT_BAD_INPUT;
    g_autofree char *cupti = given ? g_canonicalize_filename(given, NULL) : NULL;
    return examine(cupti);
}
