#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "base/system/nursery.h"
#include "cli/commands.h"
#include "cli/file_kind.h"
#include "cli/message.h"
#include "cli/record/janitor.h"
#include "cli/record/output_name.h"
#include "cli/record/own_ending.h"
#include "cli/record/own_process.h"
#include "cli/record/recorder.h"
#include "cli/record/run_ending.h"
#include "sampler/process/privileged_program.h"
#include "sampler/process/program.h"
#include "sampler/ptrace/leftovers.h"
#include "symbolizer/binary_cache.h"

enum { IDLE_POLL_MS = 100, TRANSFER_POLL_NS = 10000000, TRANSFER_PATIENCE_S = 10 };

static void run_output_clear(RunOutput *output)
{
    output_file_clear(&output->file);
    g_clear_error(&output->not_saved);
    temporary_folder_remove();
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunOutput, run_output_clear)

static ProfileWriter *open_output(const RecordOptions *options, RunOutput *output)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path =
        g_str_equal(output->name, "/dev/null") ? NULL : output_name_expand(output->name, output->rank);
    temporary_folder_create();
    ProfileWriter *writer = output_file_open(&output->file, path, &error);
    if (!writer && output->then_report && !options->output) {
        output->not_saved = g_steal_pointer(&error);
        writer = output_file_open(&output->file, NULL, &error);
    }
    if (!writer)
        message("%s", error->message);
    return writer;
}

static bool prepare_records_folder(const char *folder)
{
    if (!folder || (g_mkdir_with_parents(folder, 0700) == 0 && access(folder, W_OK | X_OK) == 0))
        return true;
    message("cannot write to --gpu-records %s: %s", folder, g_strerror(errno));
    return false;
}

/* Returns the program's wait status, or -1 with `exit_status` set. A program that outlasts --duration is left in
 * `running`. */
static int record(const RecordOptions *options, bool then_report, int *exit_status, Program **running)
{
    g_auto(RunOutput) output = {.name = options->output ? options->output : DEFAULT_PROFILE,
                                .rank = rank_from_environment(),
                                .then_report = then_report};
    ProfileWriter *writer = prepare_records_folder(options->gpu_records) ? open_output(options, &output) : NULL;
    *exit_status = EXIT_OWN_FAILURE;
    if (!writer)
        return -1;

    g_auto(Janitor) janitor G_GNUC_UNUSED = janitor_start(&output.file, output.rank);
    g_auto(Nursery) nursery G_GNUC_UNUSED = nursery_start(own_process_lift_limits);
    g_autoptr(Recording) recording = recording_create(writer);
    if (options->program)
        privileged_program_notice(recording->builder, options->program[0]);
    g_autoptr(GError) error = NULL;
    int wait_status;
    if (!recorder_run(options, recording, &wait_status, running, &error)) {
        message("%s", error->message);
        output_file_discard(&output.file);
        if (error->domain == PROGRAM_EXEC_ERROR)
            *exit_status = error->code == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
        return -1;
    }
    if (!*running)
        own_ending_allow_late_interrupt();
    if (own_process_ran_out_of_descriptors())
        profile_builder_notice(recording->builder, FEW_DESCRIPTORS_NOTICE);
    bool saved = run_ending_save_and_report(&output, recording, wait_status);
    /* gpprof's failure does not hide the program's. */
    return saved || wait_status != 0 ? wait_status : -1;
}

/* The wait is limited, since the other end of a transfer may itself be waiting for gpprof to exit. */
static void await_transfers(void)
{
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    uint64_t moved_ns;
    uint32_t pid = ptrace_leftovers_waiting(&moved_ns);
    if (pid) {
        pthread_sigmask(SIG_BLOCK, &endings, NULL);
        message("waiting for process %u to finish a blocking write or receive that a sample fell in", pid);
    }
    while (pid && clock_ns(CLOCK_MONOTONIC) - moved_ns < TRANSFER_PATIENCE_S * UINT64_C(1000000000) &&
           sigtimedwait(&endings, NULL, &(struct timespec){0, TRANSFER_POLL_NS}) < 0)
        pid = ptrace_leftovers_waiting(&moved_ns);
    ptrace_leftovers_end();
    if (pid)
        message("gave up waiting, so that call of process %u returns short", pid);
}

static void mention_gprof_operands(char **command)
{
    if (command[1] && file_kind(command[1]) == FILE_GMON && file_kind(command[0]) == FILE_PROGRAM)
        message("this runs %s, with %s as its argument; to read that file as gprof does: gpprof report %s %s",
                command[0], command[1], command[0], command[1]);
}

int record_command(int argc, char **argv, OptionExplainer *explain, bool then_report)
{
    RecordOptions options;
    if (!record_options_parse(argc, argv, explain, &options))
        return EXIT_OWN_FAILURE;

    if (options.program)
        mention_gprof_operands(options.program);
    g_autoptr(Program) running = NULL;
    int exit_status, wait_status = record(&options, then_report, &exit_status, &running);
    ProgramEnd end = {0};
    while (running && !program_wait(running, -1, IDLE_POLL_MS, &end))
        program_reap_orphans(running);
    await_transfers();
    wait_status = end.status ? end.status : wait_status;
    return wait_status < 0 ? exit_status : own_ending_like(wait_status);
}
