#include "report/views/thread_use.h"

typedef struct {
    uint64_t time_ns;
    int change;
} LifeEvent;

static int compare_events(gconstpointer a, gconstpointer b)
{
    const LifeEvent *left = a, *right = b;
    if (left->time_ns != right->time_ns)
        return left->time_ns < right->time_ns ? -1 : 1;
    return left->change - right->change;
}

static uint64_t most_at_once(GArray *events)
{
    int64_t alive = 0, most = 0;
    g_array_sort(events, compare_events);
    for (guint i = 0; i < events->len; i++) {
        alive += g_array_index(events, LifeEvent, i).change;
        most = MAX(most, alive);
    }
    return most;
}

void thread_use_add(ThreadUse *use, const Profile *profile, const uint64_t *thread_ns, bool many_unsampled)
{
    g_autofree bool *counted = g_new0(bool, profile_count(profile, TABLE_PROCESS) + 1);
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(LifeEvent));
    PROFILE_FOR_EACH (ThreadRow, thread, profile, TABLE_THREAD) {
        uint64_t ns = thread_ns[thread->id];
        LifeEvent life[] = {{thread->start_ns, 1}, {thread->end_ns, -1}};
        if (ns || many_unsampled)
            g_array_append_vals(events, life, thread->end_ns > thread->start_ns ? 2 : 1);
        if (!ns)
            continue;
        use->threads++;
        use->processes += !counted[thread->process];
        counted[thread->process] = true;
        use->all_ns += ns;
        use->busiest_ns = MAX(use->busiest_ns, ns);
    }
    uint64_t most = most_at_once(events);
    use->most_at_once = MAX(use->most_at_once, most);
    use->summed_most_at_once += most;
}
