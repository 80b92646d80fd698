#include "sampler/process/running_tree.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/proc_files.h"
#include "sampler/sink/proc_maps.h"

GArray *running_tree_list(uint32_t pid)
{
    g_autoptr(GArray) all = proc_id_list();
    g_autoptr(GHashTable) children = g_hash_table_new(NULL, NULL); /* parent -> GSList of pids */
    ProcStat stat;
    proc_list_processes(all);
    for (guint i = 0; i < all->len; i++) {
        uint32_t child = g_array_index(all, uint32_t, i);
        if (child == (uint32_t)getpid() || !proc_read_stat(child, child, &stat))
            continue;
        GSList *siblings = g_hash_table_lookup(children, NUMBER_KEY(stat.parent_pid));
        g_hash_table_insert(children, NUMBER_KEY(stat.parent_pid), g_slist_prepend(siblings, NUMBER_KEY(child)));
    }

    GArray *tree = proc_id_list();
    if (proc_read_stat(pid, pid, &stat))
        g_array_append_val(tree, pid);
    for (guint i = 0; i < tree->len; i++)
        for (GSList *child = g_hash_table_lookup(children, NUMBER_KEY(g_array_index(tree, uint32_t, i))); child;
             child = child->next)
            if (GPOINTER_TO_UINT(child->data) != pid)
                g_array_append_vals(tree, &(uint32_t){GPOINTER_TO_UINT(child->data)}, 1);
    g_list_free_full(g_hash_table_get_values(children), (GDestroyNotify)g_slist_free);
    return tree;
}

CpuTime running_tree_cpu_time(uint32_t pid)
{
    g_autoptr(GArray) tree = running_tree_list(pid);
    CpuTime sum = {0};
    for (guint i = 0; i < tree->len; i++) {
        ProcStat stat;
        ProcReader reader = proc_reader(g_array_index(tree, uint32_t, i), 0, false);
        if (!proc_reader_stat(&reader, &stat))
            continue;
        sum.user_ns += stat.user_ns + stat.children_user_ns;
        sum.system_ns += stat.system_ns + stat.children_system_ns;
    }
    return sum;
}

void running_tree_introduce(SampleSink *sink, uint32_t pid, const GArray *tids)
{
    ProcStat stat;
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (!proc_read_stat(pid, pid, &stat))
        return;
    if (process_table_has(sample_sink_processes(sink), stat.parent_pid))
        sample_sink_start_thread(sink, (ThreadMoment){pid, pid, now_ns}, stat.parent_pid, stat.parent_pid);
    sample_sink_exec(sink, pid);
    sample_sink_name_thread(sink, (ThreadMoment){pid, pid, now_ns}, stat.name);

    bool mapped = false;
    for (guint i = 0; i < tids->len; i++) {
        ThreadMoment thread = {pid, g_array_index(tids, uint32_t, i), now_ns};
        /* A first thread that has ended stays listed, with no mappings. */
        if (!proc_read_stat(pid, thread.tid, &stat) || stat.state == 'Z')
            continue;
        if (thread.tid != pid)
            sample_sink_start_thread(sink, thread, pid, pid);
        sample_sink_name_thread(sink, thread, stat.name);
        mapped = mapped || proc_send_mappings(sink, pid, thread.tid);
    }
}
