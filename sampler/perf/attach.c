#include "sampler/perf/attach.h"

#include <errno.h>
#include <sys/uio.h>

#include "base/system/proc_files.h"
#include "sampler/process/ptrace_permission.h"
#include "sampler/process/running_tree.h"
#include "sampler/sink/proc_maps.h"

enum { MAX_ATTEMPTS = 5 };

/* A descendant that belongs to another user, as under sudo, must not cost the others their samples. */
static GArray *list_threads(const GArray *pids)
{
    GArray *tids = proc_id_list();
    for (guint i = 0; i < pids->len; i++) {
        uint32_t pid = g_array_index(pids, uint32_t, i);
        g_autoptr(GString) readable = proc_read(pid, pid, "auxv");
        if (readable || i == 0)
            proc_list_threads(pid, tids);
    }
    return tids;
}

/* Yama lets perf_event through, but not the reading of memory. */
static void notice_unreadable_memory(ProfileBuilder *builder, uint32_t pid)
{
    char byte;
    struct iovec local = {&byte, 1}, remote = {NULL, 1};
    if (process_vm_readv(pid, &local, 1, &remote, 1, 0) >= 0 || errno != EPERM)
        return;
    g_autofree char *why = ptrace_explain_refusal(pid, pid, EPERM);
    profile_builder_notice(builder, "Stacks that are longer than the kernel's copy are cut: %s.", why);
}

PerfEvents *perf_attach(uint32_t pid, const PerfRequest *request, SampleSink *sink, GError **error)
{
    g_autoptr(PerfEvents) events = NULL;
    g_autoptr(GArray) pids = running_tree_list(pid);
    g_autoptr(GArray) tids = list_threads(pids);
    /* A thread that starts meanwhile has the events of some CPUs, all or none, so opening more on it could count it
     * twice. If threads keep starting, such threads are short-lived, and their time is left unsampled. */
    for (int attempt = 0, unsettled = true; attempt < MAX_ATTEMPTS && unsettled; attempt++) {
        g_clear_pointer(&events, perf_events_close);
        events = perf_events_open(tids, request, error);
        if (!events)
            return NULL;
        perf_events_enable(events);
        g_autoptr(GArray) before = g_steal_pointer(&tids);
        g_array_unref(pids);
        pids = running_tree_list(pid);
        tids = list_threads(pids);
        unsettled = proc_ids_have_newcomers(tids, before);
    }
    for (guint i = 0; i < pids->len; i++) {
        g_autoptr(GArray) own = proc_id_list();
        proc_list_threads(g_array_index(pids, uint32_t, i), own);
        proc_send_process(sink, g_array_index(pids, uint32_t, i), own);
    }
    notice_unreadable_memory(sample_sink_builder(sink), pid);
    return g_steal_pointer(&events);
}
