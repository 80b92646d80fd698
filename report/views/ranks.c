#include "report/views/ranks.h"

#include <math.h>

#include "base/key_sort.h"
#include "base/pointer_array.h"
#include "base/text/display_text.h"
#include "base/text/text_hash.h"
#include "report/tree/call_walk.h"

typedef struct {
    guint position, metric; /* The position is among the present profile's ranks, from 1. */
    const CallNode *node;
    uint64_t value;
} RankCharge;

Ranks *ranks_create(Pool *pool)
{
    Ranks *ranks = POOL_NEW(pool, Ranks, 1);
    ranks->pool = pool;
    ranks->list = pool_array(pool, sizeof(RankRun), 0);
    ranks->charges = pool_array(pool, sizeof(RankCharge), 0);
    ranks->spreads = pool_number_table(pool);
    ranks->copies = pool_pointers(pool);
    ranks->copied = pool_pointers(pool);
    return ranks;
}

void spread_add(Spread *spread, uint32_t rank, uint64_t value)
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

/* The GPU time of a launcher's ranks, for which the summary has only a sum. */
static void add_gpu_time(const ProfileRanks *present, const Profile *profile)
{
    PROFILE_FOR_EACH (OperationTotalRow, total, profile, TABLE_OPERATION_TOTAL)
        if (present->of_thread[total->thread])
            g_array_index(present->list, RankRun, present->of_thread[total->thread] - 1).gpu_ns += total->total_ns;
}

void ranks_begin_profile(Ranks *ranks, Selection *selection, uint64_t cpu_ns, uint64_t gpu_ns)
{
    if (ranks->of_launcher) {
        g_array_set_size(ranks->list, 0);
        g_hash_table_remove_all(ranks->spreads);
    }
    ProfileRanks *present = &ranks->present;
    *present = profile_ranks_find(selection->pool, selection->profile);
    if (ranks->profiles++ > 0 && present->of_launcher)
        g_array_set_size(present->list, 0);
    ranks->of_launcher = present->of_launcher && present->list->len > 0;
    ranks->has_many_jobs |= present->has_many_jobs;
    if (present->list->len == 0)
        return;

    const RunRow *run = profile_run(selection->profile);
    g_autoptr(GDateTime) start = run->date ? g_date_time_new_from_iso8601(run->date, NULL) : NULL;
    char *host = pool_own_memory(ranks->pool, display_text(run->host_name));
    for (guint i = 0; i < present->list->len; i++) {
        RankRun *rank = &g_array_index(present->list, RankRun, i);
        rank->host = host;
        rank->start_s = start ? g_date_time_to_unix(start) : 0;
        rank->cpu_ns = present->of_launcher ? 0 : cpu_ns;
        rank->gpu_ns = present->of_launcher ? 0 : gpu_ns;
    }
    if (present->of_launcher)
        add_gpu_time(present, selection->profile);
    rank_times_measure(present, selection);
    g_array_append_vals(ranks->list, present->list->data, present->list->len);
}

static guint position_of_thread(const Ranks *ranks, ProfileId thread)
{
    return ranks->present.list->len ? ranks->present.of_thread[thread] : 0;
}

const RankRun *ranks_of_thread(const Ranks *ranks, ProfileId thread)
{
    guint position = position_of_thread(ranks, thread);
    return position ? &g_array_index(ranks->present.list, RankRun, position - 1) : NULL;
}

void ranks_add(Ranks *ranks, ProfileId thread, const CallNode *node, guint metric, uint64_t value)
{
    RankCharge charge = {position_of_thread(ranks, thread), metric, node, value};
    if (charge.position && value)
        g_array_append_val(ranks->charges, charge);
}

static void add_to_tree(Ranks *ranks, const CallNode *node, guint metric, uint64_t value)
{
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

static void add_spreads(Ranks *ranks, uint32_t rank, const FunctionTable *functions, guint metric)
{
    g_autofree Cost *costs = call_walk_function_costs(ranks->tree, functions, metric);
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

static uint64_t position_of(const void *charge, const void *unused G_GNUC_UNUSED)
{
    return ((const RankCharge *)charge)->position;
}

void ranks_end_profile(Ranks *ranks, const FunctionTable *functions, guint metrics)
{
    if (ranks->of_launcher)
        key_sort(ranks->charges, position_of, NULL);
    const RankCharge *charges = (const RankCharge *)(void *)ranks->charges->data;
    for (guint i = 0; i < ranks->charges->len;) {
        guint position = charges[i].position;
        ranks->tree = call_tree_create();
        for (; i < ranks->charges->len && charges[i].position == position; i++)
            add_to_tree(ranks, charges[i].node, charges[i].metric, charges[i].value);
        for (guint metric = 0; metric < metrics; metric++)
            add_spreads(ranks, g_array_index(ranks->present.list, RankRun, position - 1).number, functions, metric);
        g_clear_pointer(&ranks->tree, call_tree_destroy);
        ARRAY_FOR_EACH (const CallNode, node, ranks->copied)
            ranks->copies->pdata[node->id] = NULL;
        g_ptr_array_set_size(ranks->copied, 0);
    }
    g_array_set_size(ranks->charges, 0);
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

static double excess_errors(const Ranks *ranks, const Summary *summary)
{
    double mean_ns = (double)ranks->compute.sum / ranks->list->len;
    double error_ns = sqrt(mean_ns * (double)summary->sampled_ns / (double)MAX(summary->samples, 1));
    return error_ns > 0 ? ((double)ranks->compute.max - mean_ns) / error_ns : 0;
}

void ranks_finish(Ranks *ranks, Summary *summary)
{
    g_array_sort(ranks->list, compare_numbers);
    const RankRun *list = (const RankRun *)(void *)ranks->list->data;
    guint count = ranks->list->len;
    if (ranks->has_many_jobs)
        summary_notice(summary, "The run had more than one MPI job, so its ranks are not compared: profile one job.");
    /* In a Slurm batch script every program is rank 0, so it takes two different ranks to show a job. */
    ranks->is_job = count > 0 && list[0].number != list[count - 1].number;
    if (!ranks->is_job)
        return;

    g_autoptr(GHashTable) hosts = g_hash_table_new(text_hash, g_str_equal);
    for (const RankRun *rank = list; rank < list + count; rank++) {
        spread_add(&ranks->wall, rank->number, rank->wall_ns);
        spread_add(&ranks->cpu, rank->number, rank->cpu_ns);
        spread_add(&ranks->compute, rank->number, rank->compute_ns);
        if (rank->host)
            g_hash_table_add(hosts, rank->host);
    }
    ranks->hosts = g_hash_table_size(hosts);
    ranks->wall = with_absent_ranks(ranks, ranks->wall);
    ranks->cpu = with_absent_ranks(ranks, ranks->cpu);
    ranks->compute = with_absent_ranks(ranks, ranks->compute);
    ranks->excess_errors = excess_errors(ranks, summary);
    summary->concurrent = !ranks->of_launcher;
    if (summary->concurrent) {
        summary->wall_ns = summary->wall_ns - ranks->wall.sum + job_wall_ns(list, count);
        rank_notices_add(summary, list, count);
    } else if (list[0].job_size > count) {
        summary_notice(summary,
                       "Only %u of the job's %u ranks are here: for those on other machines, put gpprof after the "
                       "launcher.",
                       count, list[0].job_size);
    }
}
