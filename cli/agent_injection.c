#include "cli/agent_injection.h"

#include <errno.h>

#include "cli/output_file.h"
#include "gpu/records.h"

char *agent_injection_path(void)
{
    g_autofree char *executable = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(executable ? executable : "/");
    return g_canonicalize_filename(GPPROF_AGENT, folder);
}

static char **set_or_unset(char **environment, const char *variable, const char *value)
{
    return value ? g_environ_setenv(environment, variable, value, TRUE) : g_environ_unsetenv(environment, variable);
}

char **agent_injection_prepare(const RecordOptions *options, ProfileBuilder *builder, GpuJoin *join,
                               Receiver **receiver)
{
    char **environment = g_get_environ();
    g_autofree char *agent = agent_injection_path();
    const char *other_tool = g_getenv(INJECTION_VARIABLE);
    if (g_str_equal(options->gpu_mode, "off"))
        return environment;
    if (!g_file_test(agent, G_FILE_TEST_IS_REGULAR)) {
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
    *receiver = receiver_create(parent, gpu_join_handler(join));
    if (!*receiver) {
        profile_builder_notice(builder, "No GPU profile: cannot write to %s (%s); set TMPDIR.", parent,
                               g_strerror(errno));
        return environment;
    }

    g_autofree char *cupti = options->cupti ? g_canonicalize_filename(options->cupti, NULL) : NULL;
    environment = set_or_unset(environment, INJECTION_VARIABLE, agent);
    environment = set_or_unset(environment, CHANNEL_FOLDER_VARIABLE, receiver_folder(*receiver));
    environment = set_or_unset(environment, AGENT_SAMPLING_VARIABLE, options->gpu_mode);
    environment = set_or_unset(environment, AGENT_PERIOD_VARIABLE, options->gpu_period);
    environment = set_or_unset(environment, AGENT_DRAIN_VARIABLE, options->gpu_drain);
    return set_or_unset(environment, AGENT_CUPTI_VARIABLE, cupti);
}
