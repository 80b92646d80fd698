#include "sampler/trial.h"

#include <signal.h>

#include "base/system/child_trial.h"
#include "base/system/clock.h"
#include "base/system/proc_files.h"
#include "sampler/process/program.h"
#include "sampler/process/running_tree.h"
#include "sampler/sink/proc_maps.h"
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { POLL_MS = 5, ROUNDS_BETWEEN_LOOKS = 20, PATIENCE_CPU_NS = 500000000 };

typedef struct {
    SamplerKind kind;
    char failure[512];
} Trial;

static bool await_sample(Program *program, Sampler *sampler, const ProfileBuilder *builder)
{
    ProgramEnd end;
    for (unsigned round = 1; !program_wait(program, sampler_fd(sampler), POLL_MS, &end); round++) {
        sampler_collect(sampler, clock_ns(CLOCK_MONOTONIC));
        if (profile_builder_count(builder, TABLE_SAMPLE))
            return true;
        if (round % ROUNDS_BETWEEN_LOOKS == 0 && running_tree_usage(program_pid(program)).user_ns > PATIENCE_CPU_NS)
            break;
    }
    return false;
}

/* Little is freed, since the process ends. */
static void sample_shell(void *results)
{
    Trial *trial = results;
    char *argv[] = {"/bin/sh", "-c", "while :; do :; done", NULL};
    GError *error = NULL;
    Program *program = program_create(argv, &error);
    ProfileBuilder *builder = profile_builder_create();
    SamplerOutput output = {
        builder, thread_table_create(builder), binary_cache_create(builder, namer_create()), NULL, NULL, NULL};
    Launch launch = {argv[0], g_get_environ()};
    Sampler *sampler = program
                           ? sampler_create(trial->kind, (SampleTarget){.pid = program_pid(program), .launch = &launch},
                                            output, &error)
                           : NULL;
    if (!sampler || !program_start(program, sampler_environment(sampler, launch.environment), &error))
        g_strlcpy(trial->failure, error->message, sizeof trial->failure);
    else if (!await_sample(program, sampler, builder))
        g_strlcpy(trial->failure, "it started, but took no sample of a busy shell", sizeof trial->failure);
    if (program)
        kill(program_pid(program), SIGKILL);
    sampler_destroy(sampler);
    for (ProgramEnd end; program && program_running() && !program_wait(program, -1, POLL_MS, &end);)
        continue;
    program_destroy(program);
}

char *sampler_trial_take_sample(SamplerKind kind)
{
    Trial trial = {.kind = kind};
    g_autofree char *mishap = child_trial_run(sample_shell, &trial, sizeof trial);
    return mishap ? g_strconcat("it ", mishap, NULL) : *trial.failure ? g_strdup(trial.failure) : NULL;
}

int sampler_trial_open_perf_event(pid_t pid, bool with_kernel)
{
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_CPU_CLOCK,
                                         .disabled = 1,
                                         .exclude_hv = 1,
                                         .exclude_kernel = !with_kernel};
    int fd = syscall(SYS_perf_event_open, &attributes, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? errno : close(fd);
}

static uint64_t size_of_own_ring_kb(void)
{
    g_autoptr(GString) maps = proc_read_path("/proc/self/maps");
    const char *name = maps ? strstr(maps->str, "[perf_event]") : NULL, *line = name;
    while (line && line > maps->str && line[-1] != '\n')
        line--;
    ProcMapping mapping;
    if (!line || !proc_parse_mapping(line, name - line, &mapping))
        return 0;
    g_free(mapping.path);
    return (mapping.end - mapping.start) / 1024 - getpagesize() / 1024;
}

bool sampler_trial_map_rings(SampleTarget target, uint64_t *ring_kb, GError **error)
{
    g_autoptr(ProfileBuilder) builder = profile_builder_create();
    g_autoptr(ThreadTable) threads = thread_table_create(builder);
    SamplerOutput output = {.builder = builder, .threads = threads};
    g_autoptr(Sampler) sampler = sampler_create(SAMPLER_PERF, target, output, error);
    *ring_kb = size_of_own_ring_kb();
    return sampler != NULL;
}
