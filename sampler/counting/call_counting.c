#include "sampler/counting/call_counting.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/channel/count_area.h"
#include "base/channel/load_message.h"
#include "base/system/agent_path.h"
#include "base/text/near_names.h"
#include "sampler/counting/breakpoint_counts.h"
#include "sampler/counting/count_rows.h"
#include "sampler/counting/hook_counts.h"
#include "sampler/counting/hook_use.h"
#include "sampler/counting/hooked_command.h"
#include "sampler/counting/load_listener.h"
#include "sampler/counting/loaded_code.h"
#include "sampler/process/linker_environment.h"
#include "sampler/process/running_tree.h"
#include "sampler/timer/tick_kernel.h"

struct CallCounting {
    CountingOptions options;
    SamplerOutput output;
    HookCounts *hooks; /* These three are NULL unless in use. */
    BreakpointCounts *breakpoints;
    LoadListener *listener;
    LoadedCode *without_hooks, *without_loads;
    GHashTable *new_programs; /* With --pid, the pids that have called exec. */
    int epoll_fd, sampler_fd;
    pid_t static_pid; /* A static program has no dynamic linker to hold it, so ptrace does. */
    bool has_started, hooks_are_explained, hooks_have_failed;
};

CallCounting *call_counting_create(CountingOptions options, SamplerOutput output)
{
    CallCounting *counting = g_new(CallCounting, 1);
    *counting = (CallCounting){.options = options,
                               .output = output,
                               .without_hooks = loaded_code_create(tick_kernel_agent_name()),
                               .without_loads = loaded_code_create(LOAD_LIBRARY),
                               .new_programs = g_hash_table_new(NULL, NULL),
                               .epoll_fd = options.functions[0] ? epoll_create1(EPOLL_CLOEXEC) : -1,
                               .sampler_fd = -1,
                               .hooks_are_explained = !options.command || options.hooks == HOOKS_OFF};
    if (options.functions[0])
        counting->breakpoints = breakpoint_counts_create(output, options.functions, counting->epoll_fd);
    return counting;
}

void call_counting_destroy(CallCounting *counting)
{
    if (!counting)
        return;
    load_listener_destroy(counting->listener);
    breakpoint_counts_destroy(counting->breakpoints);
    hook_counts_destroy(counting->hooks);
    loaded_code_destroy(counting->without_hooks);
    loaded_code_destroy(counting->without_loads);
    g_hash_table_unref(counting->new_programs);
    if (counting->epoll_fd >= 0)
        close(counting->epoll_fd);
    g_free(counting);
}

static void watch_fd(const CallCounting *counting, int fd)
{
    epoll_ctl(counting->epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN});
}

static char **prepare_hooks(CallCounting *counting, char **environment)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *library = agent_path_for_linker(tick_kernel_agent_name(), &error);
    counting->hooks = library ? hook_counts_create(counting->output) : NULL;
    if (!counting->hooks) {
        profile_builder_notice(
            counting->output.builder, "No call counts: %s%s.",
            error ? error->message : "System V shared memory is refused: ", error ? "" : g_strerror(errno));
        counting->hooks_are_explained = true;
        return environment;
    }
    g_autofree char *address = hook_counts_address(counting->hooks);
    return linker_environment_preload(g_environ_setenv(environment, COUNT_AREA_VARIABLE, address, TRUE), library);
}

static char **prepare_listener(CallCounting *counting, char **environment)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *library = agent_path_for_linker(LOAD_LIBRARY, &error);
    counting->listener = library ? load_listener_create() : NULL;
    if (!counting->listener) {
        profile_builder_notice(counting->output.builder, "No count from --count: %s%s.",
                               error ? error->message : "a local socket is refused: ", error ? "" : g_strerror(errno));
        g_clear_pointer(&counting->breakpoints, breakpoint_counts_destroy);
        return environment;
    }
    watch_fd(counting, load_listener_fd(counting->listener));
    g_autofree char *address = load_listener_address(counting->listener);
    return linker_environment_audit(g_environ_setenv(environment, LOAD_SOCKET_VARIABLE, address, TRUE), library);
}

char **call_counting_prepare(CallCounting *counting, char **environment, LibraryLists *libraries)
{
    const CountingOptions *options = &counting->options;
    if (hooked_command_is_32_bit(options->command[0])) {
        if (counting->breakpoints || options->hooks == HOOKS_ON)
            profile_builder_notice(counting->output.builder, "No call counts: %s is a 32-bit program.",
                                   options->command[0]);
        g_clear_pointer(&counting->breakpoints, breakpoint_counts_destroy);
        return environment;
    }
    if (options->hooks == HOOKS_ON ||
        (options->hooks == HOOKS_AUTO && hooked_command_needs_hooks(options->command, libraries)))
        environment = prepare_hooks(counting, environment);
    return counting->breakpoints ? prepare_listener(counting, environment) : environment;
}

void call_counting_before_exec(CallCounting *counting, pid_t pid)
{
    if (counting->breakpoints && hooked_command_is_static(counting->options.command[0]) &&
        ptrace(PTRACE_SEIZE, pid, NULL, PTRACE_O_TRACEEXEC) == 0)
        counting->static_pid = pid;
}

void call_counting_after_exec(CallCounting *counting)
{
    siginfo_t change = {0};
    pid_t pid = counting->static_pid;
    if (!pid || waitid(P_PID, pid, &change, WEXITED | WSTOPPED | WNOWAIT) != 0 || change.si_code != CLD_TRAPPED)
        return;
    breakpoint_counts_arm(counting->breakpoints, pid, 0);
    ptrace(PTRACE_DETACH, pid, NULL, NULL);
}

/* The caller frees it. */
static char *explain_unknown(const CallCounting *counting, const char *name)
{
    g_autoptr(GHashTable) names = breakpoint_counts_known_names(counting->breakpoints);
    g_autofree char *near = near_names(name, names);
    return g_strdup_printf("no function has that name, or it is stripped or always inlined%s%s",
                           near ? "; nearest: " : "", near ? near : "");
}

bool call_counting_attach(CallCounting *counting, pid_t pid, GError **error)
{
    if (!counting->breakpoints)
        return true;
    g_autoptr(GArray) pids = running_tree_list(pid);
    for (guint i = 0; i < pids->len; i++)
        breakpoint_counts_arm(counting->breakpoints, g_array_index(pids, uint32_t, i), 0);
    const GArray *targets = breakpoint_counts_targets(counting->breakpoints);
    for (guint i = 0; i < targets->len; i++) {
        const CountTarget *target = &g_array_index(targets, CountTarget, i);
        g_autofree char *why = target->is_found || target->refusal ? NULL : explain_unknown(counting, target->name);
        if (why) {
            g_set_error(error, SAMPLER_ERROR, 0, "cannot count %s in process %d: %s", target->name, pid, why);
            return false;
        }
    }
    return true;
}

void call_counting_note_code(void *context, uint32_t pid, CodeEvent event, Binary *binary)
{
    CallCounting *counting = context;
    if (event == CODE_FAILED_TO_COUNT) {
        counting->hooks_have_failed = true;
        return;
    }
    if ((counting->hooks || counting->listener) && binary && gelf_getclass(binary->elf) == ELFCLASS32)
        profile_builder_notice(counting->output.builder, "Calls in 32-bit processes are not counted%s.",
                               counting->listener ? "; if ld.so spoke of a wrong ELF class, that did no harm" : "");
    if (!counting->hooks_are_explained)
        loaded_code_note(counting->without_hooks, pid, binary);
    if (!counting->breakpoints || (pid_t)pid == counting->static_pid)
        return;
    if (!binary)
        g_hash_table_add(counting->new_programs, NUMBER_KEY(pid));
    if (counting->listener || g_hash_table_contains(counting->new_programs, NUMBER_KEY(pid)))
        loaded_code_note(counting->without_loads, pid, binary);
}

void call_counting_share_fd(CallCounting *counting, int sampler_fd)
{
    counting->sampler_fd = sampler_fd;
    if (counting->breakpoints)
        watch_fd(counting, sampler_fd);
}

bool call_counting_is_on(const CallCounting *counting)
{
    return counting->hooks || counting->breakpoints;
}

int call_counting_fd(const CallCounting *counting)
{
    return counting->breakpoints ? counting->epoll_fd : counting->sampler_fd;
}

void call_counting_start(CallCounting *counting)
{
    counting->has_started = true;
    if (counting->hooks)
        hook_counts_skip(counting->hooks);
    if (counting->breakpoints)
        breakpoint_counts_start(counting->breakpoints);
}

void call_counting_collect(CallCounting *counting)
{
    if (counting->hooks)
        hook_counts_poll(counting->hooks);
    if (!counting->breakpoints)
        return;
    struct epoll_event wake_ups[256];
    epoll_wait(counting->epoll_fd, wake_ups, G_N_ELEMENTS(wake_ups), 0);
    if (counting->listener)
        load_listener_serve(counting->listener, breakpoint_counts_arm, counting->breakpoints);
    breakpoint_counts_collect(counting->breakpoints);
}

void call_counting_save(CallCounting *counting)
{
    if (counting->hooks && counting->has_started)
        hook_counts_save(counting->hooks);
}

static void explain_uncounted(gpointer data, gpointer unused, gpointer context)
{
    (void)unused;
    const CallCounting *counting = context;
    const Binary *binary = data;
    ProfileBuilder *builder = counting->output.builder;
    const char *name = basename(binary->path);
    HookUse use = hook_use_of(binary->elf);
    if (use == HOOKS_LINKED_IN)
        profile_builder_notice(builder,
                               "No call counts for %s: it is static, so it keeps the C library's hooks. Link it "
                               "dynamically, or see `gpprof report %s gmon.out`.",
                               name, binary->path);
    else if (use == HOOKS_IMPORTED && !counting->hooks)
        profile_builder_notice(builder, "%s was built to count its calls: add --hooks=on to see them.", name);
    else if (use == HOOKS_IMPORTED && hook_counts_is_empty(counting->hooks))
        profile_builder_notice(builder,
                               "No call counts for %s: it made no calls, lost LD_PRELOAD, has another tool's hooks, or "
                               "could not map %zu MB of shared memory (see ulimit -v).",
                               name, sizeof(CountArea) >> 20);
    else if (use == HOOKS_IMPORTED)
        profile_builder_notice(builder, "No call counts for %s: it ran in a process that had lost LD_PRELOAD.", name);
    if (use == HOOKS_IMPORTED)
        count_rows_mark_incomplete(builder, false, binary);
}

static void finish_breakpoints(CallCounting *counting)
{
    g_clear_pointer(&counting->listener, load_listener_destroy);
    breakpoint_counts_finish(counting->breakpoints, loaded_code_uncounted(counting->without_loads));
    const GArray *targets = breakpoint_counts_targets(counting->breakpoints);
    for (guint i = 0; i < targets->len; i++) {
        const CountTarget *target = &g_array_index(targets, CountTarget, i);
        g_autofree char *why = target->is_found || target->refusal ? NULL : explain_unknown(counting, target->name);
        if (why)
            profile_builder_notice(counting->output.builder, "No count of %s: %s.", target->name, why);
    }
    g_clear_pointer(&counting->breakpoints, breakpoint_counts_destroy);
}

void call_counting_finish(CallCounting *counting)
{
    if (counting->hooks && counting->has_started)
        hook_counts_finish(counting->hooks);
    bool has_none = !counting->hooks || hook_counts_is_empty(counting->hooks);
    g_hash_table_foreach(has_none ? loaded_code_all(counting->without_hooks)
                                  : loaded_code_uncounted(counting->without_hooks),
                         explain_uncounted, counting);
    if (counting->hooks && counting->hooks_have_failed && !has_none) {
        profile_builder_notice(
            counting->output.builder,
            "Calls are left blank: a process could not map the %zu MB of shared memory that they are counted in. See "
            "ulimit -v, and keep its user, IPC namespace and " COUNT_AREA_VARIABLE ".",
            sizeof(CountArea) >> 20);
        count_rows_mark_incomplete(counting->output.builder, false, NULL);
    }
    if (counting->breakpoints)
        finish_breakpoints(counting);
    counting->sampler_fd = -1;

    ProfileBuilder *builder = counting->output.builder;
    if (counting->options.program_sets_window && profile_builder_count(builder, TABLE_CALL_COUNT) > 0) {
        profile_builder_notice(builder, "Calls of host functions are left blank: gpprof hears of the program's window "
                                        "too late to count just those in it.");
        count_rows_mark_incomplete(builder, false, NULL);
        count_rows_mark_incomplete(builder, true, NULL);
    }
}
