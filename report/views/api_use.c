#include "report/views/api_use.h"

#include "base/number_table.h"

void api_use_add_total(ApiUse *use, const CallTotalRow *row)
{
    use->blocking = row->blocking;
    use->count += row->count;
    use->total_ns += row->total_ns;
    use->set_up_count += MIN(row->set_up_count, row->count);
    use->set_up_ns += MIN(row->set_up_ns, row->total_ns);
    use->max_ns = MAX(use->max_ns, row->max_ns);
    use->lacks_durations |= !row->max_ns && row->count > row->set_up_count;
}

void api_use_add_duration(ApiUse *use, Pool *pool, const CallDurationRow *row)
{
    if (!use->durations)
        use->durations = POOL_OWN(pool, g_tree_new_full(number_key_compare, NULL, NULL, NULL), g_tree_unref);
    uint64_t count = (uintptr_t)g_tree_lookup(use->durations, NUMBER_KEY(row->duration_ns)) + row->count;
    g_tree_insert(use->durations, NUMBER_KEY(row->duration_ns), NUMBER_KEY(count));
}

double api_use_mean_ns(const ApiUse *use)
{
    if (use->set_up_count == use->count)
        return (double)use->total_ns / use->count;
    return (double)(use->total_ns - use->set_up_ns) / (use->count - use->set_up_count);
}

uint64_t api_use_median_ns(const ApiUse *use)
{
    uint64_t seen = 0, usual = use->count - use->set_up_count;
    /* One call's time is known exactly. */
    if (usual < 2 || !use->durations)
        return usual == 1 ? api_use_max_ns(use) : 0;
    for (GTreeNode *node = g_tree_node_first(use->durations); node; node = g_tree_node_next(node)) {
        seen += (uintptr_t)g_tree_node_value(node);
        if (seen >= usual - usual / 2)
            return MIN((uintptr_t)g_tree_node_key(node), api_use_max_ns(use));
    }
    return 0;
}

uint64_t api_use_max_ns(const ApiUse *use)
{
    return use->lacks_durations ? 0 : use->max_ns;
}
