#include "gpu/injection.h"

#include <errno.h>
#include <unistd.h>

#include "base/system/agent_path.h"
#include "base/system/file_start.h"
#include "base/system/runtime_paths.h"
#include "base/system/temporary_folder.h"
#include "gpu/agent/variables.h"
#include "gpu/opencl/loader.h"
#include "profile/known_libraries.h"

#define NVTX_VARIABLE "NVTX_INJECTION64_PATH"

static void note_missing_cuda_agent(ProfileBuilder *builder)
{
    profile_builder_notice(builder, "No GPU profile of CUDA code: this gpprof lacks its CUDA agent; %s.",
                           agent_folder_is_missing() ? MISSING_FOLDER_CURE : "build it where there is a CUDA toolkit");
}

static char **set_or_unset(char **environment, const char *variable, const char *value)
{
    return value ? g_environ_setenv(environment, variable, value, TRUE) : g_environ_unsetenv(environment, variable);
}

static bool can_inject_cuda(ProfileBuilder *builder, const char *agent, bool asked_for)
{
    const char *other_tool = g_getenv(INJECTION_VARIABLE);
    if (!g_file_test(agent, G_FILE_TEST_IS_REGULAR)) {
        if (asked_for || g_file_test("/dev/nvidiactl", G_FILE_TEST_EXISTS))
            note_missing_cuda_agent(builder);
        return false;
    }
    if (other_tool && *other_tool && !g_str_equal(other_tool, agent)) {
        profile_builder_notice(builder, "No GPU profile: " INJECTION_VARIABLE " names another tool, %s; unset it.",
                               other_tool);
        return false;
    }
    return true;
}

static char **inject_cuda(char **environment, const InjectionOptions *options, const char *agent)
{
    static const char *const modes[] = {
        [GPU_MODE_AUTO] = "auto", [GPU_MODE_SAMPLE] = "sample", [GPU_MODE_TRACE] = "trace"};
    g_autofree char *cupti = options->cupti ? g_canonicalize_filename(options->cupti, NULL) : NULL;
    environment = set_or_unset(environment, INJECTION_VARIABLE, agent);
    environment = g_environ_setenv(environment, NVTX_VARIABLE, agent, FALSE);
    environment = set_or_unset(environment, AGENT_WINDOW_VARIABLE, options->program_sets_window ? "1" : NULL);
    environment = set_or_unset(environment, AGENT_FAULTS_VARIABLE, options->faults ? "1" : NULL);
    environment = set_or_unset(environment, AGENT_SAMPLING_VARIABLE, modes[options->mode]);
    environment = set_or_unset(environment, AGENT_PERIOD_VARIABLE, options->period);
    environment = set_or_unset(environment, AGENT_DRAIN_VARIABLE, options->drain);
    return set_or_unset(environment, AGENT_CUPTI_VARIABLE, cupti);
}

/* Adds `layer` to the list in `variable`, in place of any other gpprof's layer. */
static char **list_layer(char **environment, const char *variable, const char *layer, bool first)
{
    const char *theirs = g_environ_getenv(environment, variable);
    g_auto(GStrv) others = g_strsplit(theirs ? theirs : "", ":", -1);
    g_autoptr(GString) list = g_string_new(first ? layer : "");
    for (char **other = others; *other; other++)
        if (**other && !g_str_has_suffix(*other, "/" OPENCL_LAYER_NAME))
            g_string_append_printf(list, first ? ":%s" : "%s:", *other);
    g_string_append(list, first ? "" : layer);
    return set_or_unset(environment, variable, list->str);
}

bool gpu_injection_layer_began(const Receiver *receiver)
{
    g_autofree char *mark = receiver ? g_build_filename(receiver_folder(receiver), OPENCL_LAYER_MARK, NULL) : NULL;
    return mark && g_file_test(mark, G_FILE_TEST_EXISTS);
}

/* A list of layers has no way to quote a colon, so a folder whose name has one is reached through a link. NULL if
 * that fails. */
static char *listable_path(const char *layer, const Receiver *receiver)
{
    if (!strchr(layer, ':'))
        return g_strdup(layer);
    g_autofree char *folder = g_path_get_dirname(layer);
    g_autofree char *link = g_build_filename(receiver_folder(receiver), "agents.link", NULL);
    return !strchr(link, ':') && symlink(folder, link) == 0 ? g_build_filename(link, OPENCL_LAYER_NAME, NULL) : NULL;
}

/* The first layer is nearest to the driver, so the user's layers see just what they would without gpprof. A loader that
 * has no layers takes the layer for a driver, listed last: the toolkit's loader leaves only the first driver to a
 * process's children. */
char **gpu_injection_add_layer(char **environment, const Receiver *receiver, bool as_driver)
{
    g_autofree char *layer = agent_path(OPENCL_LAYER_NAME), *listable = listable_path(layer, receiver);
    if (!listable)
        return environment;
    environment = list_layer(environment, OPENCL_LAYERS_VARIABLE, listable, true);
    return as_driver ? list_layer(environment, OPENCL_DRIVERS_VARIABLE, listable, false) : environment;
}

/* A script may set OCL_ICD_FILENAMES only if it finds it empty. So an empty variable is left alone unless the command
 * reaches an OpenCL program with no script on the way, as through mpirun or env. */
static bool may_list_as_driver(char *const *command, LibraryLists *libraries)
{
    enum { MOST_WORDS = 24 };
    const char *theirs = g_getenv(OPENCL_DRIVERS_VARIABLE);
    if (theirs && *theirs)
        return true;
    for (int i = 0; i < MOST_WORDS && command[i] && !strstr(command[i], OPENCL_DRIVERS_VARIABLE); i++) {
        g_autofree char *path = g_find_program_in_path(command[i]);
        if (file_is_script(path ? path : command[i]))
            break;
        if (path && opencl_loader_needs_listing(path, libraries))
            return true;
    }
    return false;
}

char **gpu_injection_prepare(const InjectionOptions *options, char *const *command, LibraryLists *libraries,
                             ProfileBuilder *builder, GpuJoin *join, Receiver **receiver)
{
    char **environment = g_get_environ();
    if (options->mode == GPU_MODE_OFF)
        return environment;
    g_autofree char *agent = agent_path(CUDA_AGENT_NAME), *layer = agent_path(OPENCL_LAYER_NAME);
    bool opencl = g_file_test(layer, G_FILE_TEST_IS_REGULAR);
    bool asks_for_cuda = options->mode == GPU_MODE_SAMPLE || (!opencl && options->mode == GPU_MODE_TRACE);
    bool cuda = can_inject_cuda(builder, agent, asks_for_cuda);
    if (!cuda && !opencl)
        return environment;

    g_autofree char *parent = temporary_folder();
    *receiver = receiver_create(parent, gpu_join_handler(join));
    if (!*receiver) {
        profile_builder_notice(builder, "No GPU profile: cannot write to %s (%s); set TMPDIR.", parent,
                               g_strerror(errno));
        return environment;
    }
    if (cuda)
        environment = inject_cuda(environment, options, agent);
    if (opencl)
        environment = gpu_injection_add_layer(environment, *receiver, may_list_as_driver(command, libraries));
    environment = set_or_unset(environment, AGENT_NO_PYTHON_VARIABLE, options->python_is_off ? "1" : NULL);
    return set_or_unset(environment, CHANNEL_FOLDER_VARIABLE, receiver_folder(*receiver));
}

/* A driver need not have the device node that can_inject_cuda looks for. */
static void review_cuda(ProfileBuilder *builder)
{
    g_autofree char *agent = agent_path(CUDA_AGENT_NAME);
    if (g_file_test(agent, G_FILE_TEST_IS_REGULAR))
        return;
    for (ProfileId id = 1; id <= profile_builder_count(builder, TABLE_MODULE); id++)
        if (library_kind(((const ModuleRow *)profile_builder_row(builder, TABLE_MODULE, id))->name) ==
            LIBRARY_CUDA_DRIVER)
            note_missing_cuda_agent(builder);
}

static void review_opencl(ProfileBuilder *builder)
{
    const ModuleRow *driver = NULL, *loader = NULL;
    for (ProfileId id = 1; id <= profile_builder_count(builder, TABLE_MODULE); id++) {
        const ModuleRow *module = profile_builder_row(builder, TABLE_MODULE, id);
        driver = !driver && (library_kind(module->name) & LIBRARIES_OF_OPENCL_DRIVERS) ? module : driver;
        loader = !loader && library_kind(module->name) == LIBRARY_OPENCL_LOADER ? module : loader;
    }
    /* MPI libraries load the drivers of programs that use only CUDA, to list their devices. */
    if (!driver || profile_builder_count(builder, TABLE_OPERATION_TOTAL))
        return;
    g_autofree char *layer = agent_path(OPENCL_LAYER_NAME), *temporary = temporary_folder();
    if (!g_file_test(layer, G_FILE_TEST_IS_REGULAR))
        profile_builder_notice(builder, "OpenCL work is not timed: this gpprof lacks its OpenCL layer; %s.",
                               agent_folder_is_missing()
                                   ? MISSING_FOLDER_CURE
                                   : "build it where there are OpenCL headers (opencl-c-headers)");
    else if (strchr(layer, ':') && strchr(temporary, ':'))
        profile_builder_notice(builder, "OpenCL work is not timed: OPENCL_LAYERS cannot hold a colon, which both "
                                        "gpprof's folder and TMPDIR have; set another TMPDIR.");
    else if (loader)
        profile_builder_notice(
            builder,
            "OpenCL work is not timed: the loader %s did not start gpprof's layer; keep " OPENCL_LAYERS_VARIABLE
            " as gpprof sets it, and put the folder of ocl-icd 2.3 or later first in LD_LIBRARY_PATH, or "
            "end " OPENCL_DRIVERS_VARIABLE " with %s.",
            loader->path ? loader->path : loader->name, layer);
    else
        profile_builder_notice(
            builder, "OpenCL work is not timed: the program uses %s with no ICD loader; link it with -lOpenCL.",
            driver->name);
}

void gpu_injection_review(const InjectionOptions *options, ProfileBuilder *builder, bool layer_began)
{
    if (options->mode == GPU_MODE_OFF)
        return;
    review_cuda(builder);
    if (!layer_began)
        review_opencl(builder);
}
