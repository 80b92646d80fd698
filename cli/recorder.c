#include "cli/recorder.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/output_file.h"
#include "cli/own_process.h"
#include "cli/run_facts.h"
#include "gpu/join.h"
#include "gpu/records.h"
#include "sampler/program.h"
#include "sampler/sampler.h"

#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"

/* The first save comes early, so that debug information is read while the program runs, not after it. */
enum { POLL_MS = 10, FIRST_SAVE_NS = 50000000, SAVE_INTERVAL_NS = 1000000000 };

typedef struct {
    Recording *recording;
    GpuJoin *join;
    Receiver *receiver;
    Sampler *sampler;
    Program *program;
} Recorder;

static void recorder_clear(Recorder *recorder)
{
    sampler_destroy(recorder->sampler);
    receiver_destroy(recorder->receiver);
    gpu_join_destroy(recorder->join);
    program_destroy(recorder->program);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recorder, recorder_clear)

/* NULL in a build without CUDA. */
static char *find_agent(void)
{
    g_autofree char *executable = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(executable ? executable : "");
    g_autofree char *agent = g_canonicalize_filename(GPPROF_AGENT, g_path_is_absolute(folder) ? folder : NULL);
    return g_file_test(agent, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&agent) : NULL;
}

static char **set_or_unset(char **environment, const char *variable, const char *value)
{
    return value ? g_environ_setenv(environment, variable, value, TRUE) : g_environ_unsetenv(environment, variable);
}

/* Opens the channel, and returns the program's environment with the agent in it. */
static char **inject_agent(Recorder *recorder, const RecordOptions *options)
{
    ProfileBuilder *builder = recorder->recording->builder;
    char **environment = g_get_environ();
    g_autofree char *agent = find_agent();
    const char *other_tool = g_getenv(INJECTION_VARIABLE);
    if (g_str_equal(options->gpu_mode, "off"))
        return environment;
    if (!agent) {
        if (!g_str_equal(options->gpu_mode, "auto") || g_file_test("/dev/nvidiactl", G_FILE_TEST_EXISTS))
            profile_builder_notice(builder,
                                   "No GPU profile: this gpprof lacks its CUDA agent; build it where there is a "
                                   "CUDA toolkit.");
        return environment;
    }
    if (other_tool && *other_tool && !g_str_equal(other_tool, agent)) {
        profile_builder_notice(builder, "No GPU profile: " INJECTION_VARIABLE " names another tool, %s; unset it.",
                               other_tool);
        return environment;
    }
    g_autofree char *parent = temporary_folder();
    recorder->receiver = receiver_create(parent, gpu_join_handler(recorder->join));
    if (!recorder->receiver) {
        profile_builder_notice(builder, "No GPU profile: cannot write to %s (%s); set TMPDIR.", parent,
                               g_strerror(errno));
        return environment;
    }

    g_autofree char *cupti = options->cupti ? g_canonicalize_filename(options->cupti, NULL) : NULL;
    environment = set_or_unset(environment, INJECTION_VARIABLE, agent);
    environment = set_or_unset(environment, CHANNEL_FOLDER_VARIABLE, receiver_folder(recorder->receiver));
    environment = set_or_unset(environment, AGENT_SAMPLING_VARIABLE, options->gpu_mode);
    environment = set_or_unset(environment, AGENT_PERIOD_VARIABLE, options->gpu_period);
    environment = set_or_unset(environment, AGENT_DRAIN_VARIABLE, options->gpu_drain);
    return set_or_unset(environment, AGENT_CUPTI_VARIABLE, cupti);
}

static void start_sampler(Recorder *recorder, const RecordOptions *options)
{
    Recording *recording = recorder->recording;
    SamplerOutput output = {recording->builder, recording->threads, recording->binaries, gpu_join_is_waiting,
                            recorder->join};
    g_autoptr(GError) error = NULL;
    SampleTarget target = {.pid = program_pid(recorder->program), .frequency_hz = options->frequency_hz};
    recorder->sampler = sampler_create(options->sampler, target, output, &error);
    if (!recorder->sampler)
        profile_builder_notice(recording->builder, "No host profile: %s.", error->message);
}

/* The channel first: a sample needs to know of the waits around it. */
static uint64_t collect(Recorder *recorder)
{
    uint64_t now = channel_now_ns();
    if (recorder->receiver)
        receiver_poll(recorder->receiver);
    if (recorder->sampler)
        sampler_collect(recorder->sampler, now);
    gpu_join_forget_waits(recorder->join, now);
    return now;
}

static ProgramEnd follow_program(Recorder *recorder, uint64_t start_ns)
{
    ProgramEnd end;
    uint64_t next_save_ns = start_ns + FIRST_SAVE_NS;
    int sampler_events = recorder->sampler ? sampler_fd(recorder->sampler) : -1;
    while (!program_wait(recorder->program, sampler_events, POLL_MS, &end)) {
        uint64_t now = collect(recorder);
        if (now < next_save_ns)
            continue;
        next_save_ns = now + MIN(now - start_ns, SAVE_INTERVAL_NS);
        profile_builder_run(recorder->recording->builder)->end_ns = now;
        gpu_join_settle(recorder->join);
        recording_save(recorder->recording);
    }
    return end;
}

static void record_ending(Recorder *recorder, const ProgramEnd *end)
{
    ProfileBuilder *builder = recorder->recording->builder;
    uint64_t end_ns = collect(recorder);
    if (recorder->sampler)
        sampler_finish(recorder->sampler);
    if (recorder->receiver && receiver_count_unusable(recorder->receiver) > 0)
        profile_builder_notice(builder,
                               "A process has no GPU profile: it could not make its %d MB buffer; set TMPDIR to a "
                               "folder with room, or raise ulimit -f.",
                               RING_BYTES >> 20);
    g_clear_pointer(&recorder->receiver, receiver_destroy);
    gpu_join_settle(recorder->join);

    RunRow *run = profile_builder_run(builder);
    run->complete = true;
    run->end_ns = end_ns;
    run->user_ns = end->user_ns;
    run->system_ns = end->system_ns;
    run->exit_status = WIFEXITED(end->status) ? WEXITSTATUS(end->status) : 0;
    run->exit_signal = WIFSIGNALED(end->status) ? WTERMSIG(end->status) : 0;
}

bool recorder_run(const RecordOptions *options, Recording *recording, int *wait_status, GError **error)
{
    g_auto(Recorder) recorder = {.recording = recording};
    recorder.join = gpu_join_create((GpuJoinOutput){recording->builder, recording->threads, recording->binaries,
                                                    recording->namer, options->gpu_records});
    run_facts_record(recording->builder, options->program);
    g_auto(GStrv) environment = inject_agent(&recorder, options);
    recorder.program = program_create(options->program, environment, error);
    if (!recorder.program)
        return false;
    own_process_part_from_program();
    start_sampler(&recorder, options);

    uint64_t start_ns = channel_now_ns();
    pid_t pid = program_pid(recorder.program);
    profile_builder_run(recording->builder)->start_ns = start_ns;
    thread_table_name(recording->threads, pid, pid, basename(options->program[0]), start_ns);
    if (!program_start(recorder.program, error))
        return false;

    ProgramEnd end = follow_program(&recorder, start_ns);
    record_ending(&recorder, &end);
    *wait_status = end.status;
    return true;
}
