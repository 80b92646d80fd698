#include "sampler/perf/machine_events.h"

#include <errno.h>
#include <unistd.h>

#include "sampler/perf/core_kinds.h"
#include "sampler/perf/open.h"
#include "sampler/process/sampler_error.h"

enum { TRIAL_PERIOD = 1000003, NEEDS_KERNEL = -1 };

/* 0 if `event` opens on the first of `cores` that is online; else an errno, or NEEDS_KERNEL. */
static int try_on(const PerfEventKind *event, const CoreKind *cores)
{
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = event->type,
                                         .config = event->config,
                                         .sample_period = TRIAL_PERIOD,
                                         .disabled = 1};
    if (event_kind_is_hardware(event))
        core_kind_aim(cores, &attributes);
    int reason = ENODEV, cpus = MIN(sysconf(_SC_NPROCESSORS_CONF), CPU_SETSIZE);
    for (int cpu = 0; cpu < cpus && reason == ENODEV; cpu++) {
        if (!CPU_ISSET(cpu, &cores->cpus))
            continue;
        int fd = perf_open(&attributes, 0, cpu);
        reason = fd < 0 ? errno : event->is_kernels && attributes.exclude_kernel ? NEEDS_KERNEL : 0;
        if (fd >= 0)
            close(fd);
    }
    return reason;
}

/* An event that opens on one kind of core can be sampled. */
static int try_event(const PerfEventKind *event, const GArray *core_kinds)
{
    int reason = ENODEV;
    for (guint i = 0; i < core_kinds->len && reason; i++)
        reason = try_on(event, &g_array_index(core_kinds, CoreKind, i));
    return reason;
}

char *machine_events_list(void)
{
    g_autoptr(GArray) core_kinds = core_kinds_read(PMU_FOLDER);
    GString *list = g_string_new(NULL);
    for (const PerfEventKind *event = PERF_EVENT_KINDS; event->name; event++)
        if (try_event(event, core_kinds) == 0)
            g_string_append_printf(list, "%s%s", list->len ? ", " : "", event->name);
    return g_string_free(list, FALSE);
}

static char *explain(const char *name, const PerfEventKind *event, int reason)
{
    if (!event && (g_str_equal(name, "cpu-clock") || g_str_equal(name, "task-clock")))
        return g_strdup_printf("%s is CPU time, which is always sampled", name);
    if (!event)
        return g_strdup_printf("there is no event named '%s'", name);
    if (reason == NEEDS_KERNEL)
        return g_strdup_printf("%s happen in the kernel, which this user may not sample: set the sysctl "
                               "kernel.perf_event_paranoid to 1",
                               event->name);
    if (perf_lacks_event(reason))
        return g_strdup_printf("this machine has no counter of %s", event->name);
    g_autoptr(GError) refusal = NULL;
    perf_explain_refusal(&refusal, reason);
    return g_strdup_printf("cannot sample %s, since %s", event->name, refusal->message);
}

const PerfEventKind *machine_events_find(const char *name, GError **error)
{
    g_autoptr(GArray) core_kinds = core_kinds_read(PMU_FOLDER);
    const PerfEventKind *event = event_kind_find(name);
    int reason = event ? try_event(event, core_kinds) : ENOENT;
    if (reason == 0)
        return event;
    g_autofree char *why = explain(name, event, reason), *list = machine_events_list();
    g_set_error(error, SAMPLER_ERROR, 0, "%s; the events that can be sampled here are: %s", why, *list ? list : "none");
    return NULL;
}
