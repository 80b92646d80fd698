#include "report/views/ranks.h"

#include "base/text/display_text.h"
#include "base/text/text_hash.h"
#include "report/tree/call_walk.h"

static void rank_clear(gpointer rank)
{
    g_free(((RankRun *)rank)->host);
}

Ranks *ranks_create(void)
{
    Ranks *ranks = g_new0(Ranks, 1);
    ranks->list = g_array_new(FALSE, FALSE, sizeof(RankRun));
    g_array_set_clear_func(ranks->list, rank_clear);
    ranks->spreads = g_hash_table_new_full(number_key_hash, NULL, NULL, g_free);
    ranks->copies = g_hash_table_new(number_key_hash, NULL);
    ranks->pending = g_ptr_array_new();
    return ranks;
}

void ranks_destroy(Ranks *ranks)
{
    if (!ranks)
        return;
    g_array_unref(ranks->list);
    g_hash_table_unref(ranks->spreads);
    g_hash_table_unref(ranks->copies);
    g_ptr_array_unref(ranks->pending);
    g_free(ranks);
}

static void spread_add(Spread *spread, uint32_t rank, uint64_t value)
{
    if (!value)
        return;
    if (value > spread->max || (value == spread->max && rank < spread->slowest))
        spread->slowest = rank;
    spread->min = spread->ranks++ ? MIN(spread->min, value) : value;
    spread->max = MAX(spread->max, value);
    spread->sum += value;
}

static Spread with_absent_ranks(const Ranks *ranks, Spread spread)
{
    spread.min = spread.ranks < ranks->list->len ? 0 : spread.min;
    return spread;
}

void ranks_begin_profile(Ranks *ranks, const RunRow *run, uint64_t cpu_ns, uint64_t gpu_ns)
{
    guint64 number;
    if (!run->rank || !g_ascii_string_to_unsigned(run->rank, 10, 0, INT32_MAX, &number, NULL))
        return;
    ranks->tree = call_tree_create();
    g_autoptr(GDateTime) start = run->date ? g_date_time_new_from_iso8601(run->date, NULL) : NULL;
    RankRun rank = {.number = number,
                    .job_size = run->ranks,
                    .host = display_text(run->host_name),
                    .ending = ending_of(run),
                    .start_s = start ? g_date_time_to_unix(start) : 0,
                    .wall_ns = run_wall_ns(run),
                    .cpu_ns = cpu_ns,
                    .gpu_ns = gpu_ns};
    g_array_append_val(ranks->list, rank);
    spread_add(&ranks->wall, rank.number, rank.wall_ns);
    spread_add(&ranks->cpu, rank.number, rank.cpu_ns);
}

void ranks_add(Ranks *ranks, const CallNode *node, guint metric, uint64_t value)
{
    if (!ranks->tree || !value)
        return;
    CallNode *copy = NULL;
    for (; node->function && !(copy = g_hash_table_lookup(ranks->copies, node)); node = node->parent)
        g_ptr_array_add(ranks->pending, (gpointer)node);
    copy = copy ? copy : call_tree_node(ranks->tree, 0);
    while (ranks->pending->len > 0) {
        node = g_ptr_array_steal_index_fast(ranks->pending, ranks->pending->len - 1);
        g_hash_table_insert(ranks->copies, (gpointer)node, copy = call_tree_child(ranks->tree, copy, node->location));
    }
    call_tree_add(ranks->tree, copy, metric, value);
}

static void add_spreads(Ranks *ranks, const FunctionTable *functions, guint metric)
{
    guint count = function_table_all(functions)->len;
    g_autofree Cost *costs = g_new0(Cost, count);
    g_autofree unsigned *nesting = g_new0(unsigned, count);
    g_auto(CallWalk) walk = call_walk_begin(ranks->tree, functions, metric);
    while (call_walk_step(&walk))
        call_walk_measure(&walk, &nesting[walk.node->function->number], &costs[walk.node->function->number]);

    uint32_t rank = g_array_index(ranks->list, RankRun, ranks->list->len - 1).number;
    for (guint number = 0; number < count; number++) {
        if (!costs[number].total)
            continue;
        FunctionSpread *spread = g_hash_table_lookup(ranks->spreads, PAIR_KEY(number, metric));
        if (!spread)
            g_hash_table_insert(ranks->spreads, PAIR_KEY(number, metric), spread = g_new0(FunctionSpread, 1));
        spread_add(&spread->self, rank, costs[number].self);
        spread_add(&spread->total, rank, costs[number].total);
    }
}

void ranks_end_profile(Ranks *ranks, const FunctionTable *functions, guint metrics)
{
    for (guint metric = 0; ranks->tree && metric < metrics; metric++)
        add_spreads(ranks, functions, metric);
    g_clear_pointer(&ranks->tree, call_tree_destroy);
    g_hash_table_remove_all(ranks->copies);
}

FunctionSpread ranks_spread(const Ranks *ranks, const Function *function, guint metric)
{
    const FunctionSpread *found = g_hash_table_lookup(ranks->spreads, PAIR_KEY(function->number, metric));
    FunctionSpread spread = found ? *found : (FunctionSpread){0};
    return (FunctionSpread){with_absent_ranks(ranks, spread.self), with_absent_ranks(ranks, spread.total)};
}

static int compare_numbers(gconstpointer a, gconstpointer b)
{
    return (int)((const RankRun *)a)->number - (int)((const RankRun *)b)->number;
}

/* Ranks run side by side, and the profiles of one rank one after the other. */
static uint64_t job_wall_ns(const RankRun *list, guint count)
{
    uint64_t longest_ns = 0, rank_ns = 0;
    for (guint i = 0; i < count; i++) {
        rank_ns = (i > 0 && list[i].number == list[i - 1].number ? rank_ns : 0) + list[i].wall_ns;
        longest_ns = MAX(longest_ns, rank_ns);
    }
    return longest_ns;
}

void ranks_finish(Ranks *ranks, Summary *summary)
{
    g_array_sort(ranks->list, compare_numbers);
    const RankRun *list = (const RankRun *)(void *)ranks->list->data;
    guint count = ranks->list->len;
    /* In a Slurm batch script every program is rank 0, so one number proves no job. */
    summary->concurrent = count > 0 && list[0].number != list[count - 1].number;
    if (!summary->concurrent)
        return;

    g_autoptr(GHashTable) hosts = g_hash_table_new(text_hash, g_str_equal);
    for (guint i = 0; i < count; i++)
        if (list[i].host)
            g_hash_table_add(hosts, list[i].host);
    ranks->hosts = g_hash_table_size(hosts);
    ranks->wall = with_absent_ranks(ranks, ranks->wall);
    ranks->cpu = with_absent_ranks(ranks, ranks->cpu);
    summary->wall_ns = summary->wall_ns - ranks->wall.sum + job_wall_ns(list, count);
    rank_notices_add(summary, list, count);
}
