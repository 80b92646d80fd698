#include "report/views/ranks.h"

#include "base/pointer_array.h"
#include "base/text/display_text.h"
#include "base/text/text_hash.h"
#include "report/tree/call_walk.h"

Ranks *ranks_create(Pool *pool)
{
    Ranks *ranks = POOL_NEW(pool, Ranks, 1);
    ranks->pool = pool;
    ranks->list = pool_array(pool, sizeof(RankRun), 0);
    ranks->spreads = pool_number_table(pool);
    ranks->copies = pool_pointers(pool);
    ranks->copied = pool_pointers(pool);
    return ranks;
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
                    .host = pool_own_memory(ranks->pool, display_text(run->host_name)),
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
    if (ranks->copies->len <= node->id)
        g_ptr_array_set_size(ranks->copies, node->id + 1);
    CallNode **copies = (CallNode **)ranks->copies->pdata;
    guint first_new = ranks->copied->len;
    copies[0] = call_tree_node(ranks->tree, 0);
    for (const CallNode *next = node; !copies[next->id]; next = next->parent)
        g_ptr_array_add(ranks->copied, (gpointer)next);
    for (guint i = ranks->copied->len; i-- > first_new;) {
        const CallNode *next = ranks->copied->pdata[i];
        copies[next->id] = call_tree_child(ranks->tree, copies[next->parent->id], next->location);
    }
    call_tree_add(ranks->tree, copies[node->id], metric, value);
}

static void add_spreads(Ranks *ranks, const FunctionTable *functions, guint metric)
{
    g_autofree Cost *costs = call_walk_function_costs(ranks->tree, functions, metric);
    uint32_t rank = g_array_index(ranks->list, RankRun, ranks->list->len - 1).number;
    for (guint number = 0; number < function_table_all(functions)->len; number++) {
        if (!costs[number].total)
            continue;
        FunctionSpread *spread = g_hash_table_lookup(ranks->spreads, PAIR_KEY(number, metric));
        if (!spread)
            g_hash_table_insert(ranks->spreads, PAIR_KEY(number, metric),
                                spread = POOL_NEW(ranks->pool, FunctionSpread, 1));
        spread_add(&spread->self, rank, costs[number].self);
        spread_add(&spread->total, rank, costs[number].total);
    }
}

void ranks_end_profile(Ranks *ranks, const FunctionTable *functions, guint metrics)
{
    for (guint metric = 0; ranks->tree && metric < metrics; metric++)
        add_spreads(ranks, functions, metric);
    g_clear_pointer(&ranks->tree, call_tree_destroy);
    ARRAY_FOR_EACH (const CallNode, node, ranks->copied)
        ranks->copies->pdata[node->id] = NULL;
    g_ptr_array_set_size(ranks->copied, 0);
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
    /* In a Slurm batch script every program is rank 0, so it takes two different ranks to show a job. */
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
