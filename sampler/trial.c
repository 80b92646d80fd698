#include "sampler/trial.h"

#include <signal.h>

#include "base/clock.h"
#include "cli/doctor/doctor.h"
#include "sampler/process/linker_environment.h"
#include "sampler/process/program.h"
#include "sampler/process/running_tree.h"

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
        if (round % ROUNDS_BETWEEN_LOOKS == 0 && running_tree_cpu_time(program_pid(program)).user_ns > PATIENCE_CPU_NS)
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
    SamplerOutput output = {builder, thread_table_create(builder), binary_cache_create(builder, namer_create()), NULL,
                            NULL};
    Launch launch = {argv[0], g_get_environ(), count_environment_library};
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

char *doctor_sample_take(SamplerKind kind)
{
    Trial trial = {.kind = kind};
    g_autofree char *mishap = doctor_try(sample_shell, &trial, sizeof trial);
    return mishap ? g_strconcat("it ", mishap, NULL) : *trial.failure ? g_strdup(trial.failure) : NULL;
}
