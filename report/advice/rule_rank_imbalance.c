/* The finding that one rank computes much longer than the others, which wait for it or end early. */
#include <math.h>

#include "base/number_table.h"
#include "base/word_table.h"
#include "report/advice/host_rule.h"

/* Equal work differs by several percent from one CPU to another. Chance puts the greatest of a thousand ranks about
 * three standard errors above their mean. */
static const double LEAST_IMBALANCE = 1.15, LEAST_ERRORS = 4;

/* The computing that one line does, itself or through libraries. */
typedef struct {
    SourceLocation at;
    Spread spread;
} Line;

typedef struct {
    GHashTable *index;
    GPtrArray *lines;
} State;

static bool is_computing(const SampleRow *sample, OwnCode code)
{
    return code.location && !code.spinning && !(sample->flags & (SAMPLE_BLOCKED | SAMPLE_IN_MPI));
}

static void add(void *data, const HostInput *input)
{
    State *state = data;
    ProfileRanks ranks = profile_ranks_find(input->scratch, input->profile);
    if (ranks.list->len == 0)
        return;
    if (!state->lines)
        *state = (State){pool_table(input->pool, word_table_create(3)), pool_pointers(input->pool)};
    struct Part {
        Line *line;
        uint64_t rank, ns;
    };
    GHashTable *index = pool_table(input->scratch, word_table_create(2));
    GPtrArray *parts = pool_pointers(input->scratch);
    ARRAY_FOR_EACH (const SampleRow, sample, input->samples) {
        OwnCode code = own_code_find(input->finder, sample->stack);
        guint position = ranks.of_thread[sample->thread];
        if (!position || !is_computing(sample, code))
            continue;
        Line line = {.at = source_location(input->profile, input->table, code.location)};
        struct Part key = {word_table_intern(state->index, &line, sizeof line, state->lines),
                           g_array_index(ranks.list, RankRun, position - 1).number, 0};
        ((struct Part *)word_table_intern(index, &key, sizeof key, parts))->ns += sample->weight_ns;
    }
    ARRAY_FOR_EACH (const struct Part, part, parts)
        spread_add(&part->line->spread, part->rank, part->ns);
}

static uint64_t excess_ns(const Line *line, const Ranks *ranks)
{
    return line->spread.slowest == ranks->compute.slowest ? line->spread.max - ranks_mean(ranks, line->spread) : 0;
}

/* Where the slowest rank is furthest above the mean: the worst line of the worst function. */
static SourceLocation find_excess(const State *state, const Ranks *ranks)
{
    g_autoptr(GHashTable) by_function = g_hash_table_new(NULL, NULL);
    const Function *function = NULL;
    uint64_t most_ns = 0;
    ARRAY_FOR_EACH (const Line, line, state->lines) {
        uint64_t ns = number_table_add(by_function, line->at.function, excess_ns(line, ranks));
        function = ns > most_ns ? line->at.function : function;
        most_ns = MAX(most_ns, ns);
    }
    const Line *worst = NULL;
    ARRAY_FOR_EACH (const Line, line, state->lines)
        if (line->at.function == function && (!worst || excess_ns(line, ranks) > excess_ns(worst, ranks)))
            worst = line;
    return worst ? worst->at : (SourceLocation){0};
}

static double occupied_ns(const RankRun *rank)
{
    return (double)rank->compute_ns + (double)rank->mpi_work_ns + (double)rank->held_ns;
}

static void judge_ranks(void *state, HostJudge *judge)
{
    const Ranks *ranks = judge->views.ranks;
    const Summary *summary = judge->views.summary;
    if (!ranks->is_job || !ranks->compute.max || !summary->samples)
        return;
    const RankRun *slowest = NULL;
    double count = ranks->list->len, mean_occupied_ns = 0, waits_ns = 0;
    ELEMENT_FOR_EACH (RankRun, rank, ranks->list) {
        slowest = !slowest || rank->compute_ns > slowest->compute_ns ? rank : slowest;
        mean_occupied_ns += occupied_ns(rank) / count;
        waits_ns += (double)rank->mpi_wait_ns;
    }
    double most_ns = (double)slowest->compute_ns, mean_ns = (double)ranks->compute.sum / count;
    double error_ns = sqrt(mean_ns * (double)summary->sampled_ns / (double)summary->samples);
    if (most_ns < LEAST_IMBALANCE * mean_ns || most_ns - mean_ns < LEAST_ERRORS * error_ns)
        return;
    /* A rank that computes little because it reads files or drives a GPU has no time to spare. */
    Saving saving = host_saving_of_wall_time(MIN(most_ns - mean_ns, occupied_ns(slowest) - mean_occupied_ns));
    SourceLocation at = find_excess(state, ranks);
    Finding *finding = host_judge_add(judge, "imbalance", saving, at, FROM_HOST_WORK);
    if (!finding)
        return;
    finding->title = g_strdup_printf("Rank %u has more to do than the others%s%s", slowest->number,
                                     at.function ? ", in " : "", at.function ? at.function->name : "");
    double wait_ns = (waits_ns - (double)slowest->mpi_wait_ns) / (count - 1);
    g_autofree char *waiting = wait_ns > saving.most_ns / 2
                                   ? g_strdup_printf("; the others wait %.2f s each in MPI", wait_ns / 1e9)
                                   : g_strdup("");
    finding->evidence = g_strdup_printf("It computes for %.2f s, and the mean rank for %.2f s%s.", most_ns / 1e9,
                                        mean_ns / 1e9, waiting);
    finding->remedy = g_strdup("Divide the work by its cost, or hand it out as ranks come free. If it is even, check "
                               "that rank's CPU.");
}

const HostRule RANK_IMBALANCE_RULE = {sizeof(State), add, judge_ranks};
