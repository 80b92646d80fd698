#include "report/views/ranks.h"

#include "base/display_text.h"
#include "base/text_hash.h"
#include "report/views/rank_notices.h"

typedef struct {
    FunctionSpread spread;
    uint64_t self_ns, total_ns; /* In the current profile. */
    unsigned nesting;
    uint64_t entered_ns;
} Entry;

/* The nodes that the current profile reaches make a tree of their own. Slots are numbered from 1; 0 is the root. */
typedef struct {
    CallNode *node;
    Entry *entry;
    uint64_t self_ns;
    guint parent, first_child, next_sibling;
} Slot;

static void rank_clear(gpointer rank)
{
    g_free(((RankRun *)rank)->host);
}

Ranks *ranks_create(void)
{
    Ranks *ranks = g_new0(Ranks, 1);
    ranks->list = g_array_new(FALSE, FALSE, sizeof(RankRun));
    g_array_set_clear_func(ranks->list, rank_clear);
    ranks->functions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    ranks->slots = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Slot)), 1);
    return ranks;
}

void ranks_destroy(Ranks *ranks)
{
    if (!ranks)
        return;
    g_array_unref(ranks->list);
    g_hash_table_unref(ranks->functions);
    g_array_unref(ranks->slots);
    g_free(ranks);
}

static void spread_add(Spread *spread, uint32_t rank, uint64_t ns)
{
    if (!ns)
        return;
    if (ns > spread->max_ns || (ns == spread->max_ns && rank < spread->slowest))
        spread->slowest = rank;
    spread->min_ns = spread->ranks++ ? MIN(spread->min_ns, ns) : ns;
    spread->max_ns = MAX(spread->max_ns, ns);
    spread->sum_ns += ns;
}

static Spread with_absent_ranks(const Ranks *ranks, Spread spread)
{
    spread.min_ns = spread.ranks < ranks->list->len ? 0 : spread.min_ns;
    return spread;
}

void ranks_begin_profile(Ranks *ranks, const RunRow *run, uint64_t cpu_ns, uint64_t gpu_ns)
{
    guint64 number;
    ranks->in_profile = run->rank && g_ascii_string_to_unsigned(run->rank, 10, 0, INT32_MAX, &number, NULL);
    if (!ranks->in_profile)
        return;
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

static Slot *slot_at(const Ranks *ranks, guint number)
{
    return &g_array_index(ranks->slots, Slot, number);
}

void ranks_add_time(Ranks *ranks, CallNode *leaf, uint64_t ns)
{
    if (!ranks->in_profile || !ns)
        return;
    guint first = ranks->slots->len, end = first;
    for (CallNode *node = leaf; node->function && !node->rank_slot; node = node->parent)
        node->rank_slot = end++;
    if (end > first)
        g_array_set_size(ranks->slots, end);
    for (CallNode *node = leaf; first < end; first++, node = node->parent) {
        Slot *slot = slot_at(ranks, first);
        slot->node = node;
        slot->parent = node->parent->rank_slot;
        slot->next_sibling = slot_at(ranks, slot->parent)->first_child;
        slot_at(ranks, slot->parent)->first_child = first;
    }
    slot_at(ranks, leaf->rank_slot)->self_ns += ns;
}

static Entry *entry_of(Ranks *ranks, Function *function)
{
    Entry *entry = g_hash_table_lookup(ranks->functions, function);
    if (!entry)
        g_hash_table_insert(ranks->functions, function, entry = g_new0(Entry, 1));
    return entry;
}

/* A function's total is the time that a walk of the tree passes between its outermost entry and exit. Returns the
 * entries that gained time. */
static GPtrArray *empty_slots(Ranks *ranks)
{
    GPtrArray *touched = g_ptr_array_new();
    uint64_t elapsed_ns = 0;
    for (guint at = slot_at(ranks, 0)->first_child, next; at; at = next) {
        Slot *slot = slot_at(ranks, at);
        Entry *entry = slot->entry = entry_of(ranks, slot->node->function);
        if (!entry->total_ns && !entry->nesting)
            g_ptr_array_add(touched, entry);
        if (entry->nesting++ == 0)
            entry->entered_ns = elapsed_ns;
        entry->self_ns += slot->self_ns;
        elapsed_ns += slot->self_ns;
        slot->node->rank_slot = 0;
        for (next = slot->first_child; !next && slot->node; slot = slot_at(ranks, slot->parent)) {
            if (--slot->entry->nesting == 0)
                slot->entry->total_ns += elapsed_ns - slot->entry->entered_ns;
            next = slot->next_sibling;
        }
    }
    slot_at(ranks, 0)->first_child = 0;
    g_array_set_size(ranks->slots, 1);
    return touched;
}

void ranks_end_profile(Ranks *ranks)
{
    if (!ranks->in_profile)
        return;
    g_autoptr(GPtrArray) touched = empty_slots(ranks);
    uint32_t number = g_array_index(ranks->list, RankRun, ranks->list->len - 1).number;
    for (guint i = 0; i < touched->len; i++) {
        Entry *entry = touched->pdata[i];
        spread_add(&entry->spread.self, number, entry->self_ns);
        spread_add(&entry->spread.total, number, entry->total_ns);
        *entry = (Entry){.spread = entry->spread};
    }
}

FunctionSpread ranks_spread(const Ranks *ranks, const Function *function)
{
    const Entry *entry = g_hash_table_lookup(ranks->functions, function);
    FunctionSpread spread = entry ? entry->spread : (FunctionSpread){0};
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
    summary->wall_ns = summary->wall_ns - ranks->wall.sum_ns + job_wall_ns(list, count);
    rank_notices_add(summary, list, count);
}
