/* The finding that the program has more threads ready to run than CPUs to run them. */
#include "base/number_key.h"
#include "base/text/text_hash.h"
#include "profile/ending.h"
#include "report/advice/host_rule.h"

/* Threads that run or wait, on average, for each CPU. */
static const double LEAST_DEMAND = 1.5;
/* Of the CPUs' time. With less, it may be others' work that holds them. */
static const double LEAST_USE = 0.5;
/* A profile with less waiting for its CPU time is not searched for a line. */
static const double LEAST_WAIT = 0.1;

/* Threads that share some CPUs: one profile's, or those of a job's ranks on one host. */
typedef struct {
    double cpu_ns, runnable_ns, wall_ns, cpus;
} Crowd;

typedef struct {
    Crowd crowd;
    GHashTable *cpus; /* The set of their numbers. */
} Host;

typedef struct {
    HostLines lines;
    GHashTable *hosts; /* name -> Host */
    Crowd worst;       /* Of any one profile. */
    double in_turn_ns; /* The sum of the profiles' savings. */
} Crowds;

static double demand_of(Crowd crowd)
{
    return (crowd.cpu_ns + crowd.runnable_ns) / MAX(crowd.wall_ns, 1);
}

/* With a CPU for each thread. */
static double saving_of(Crowd crowd)
{
    if (demand_of(crowd) < LEAST_DEMAND * crowd.cpus || crowd.cpu_ns < LEAST_USE * crowd.cpus * crowd.wall_ns)
        return 0;
    return crowd.wall_ns * crowd.runnable_ns / MAX(crowd.cpu_ns + crowd.runnable_ns, 1);
}

static void add_to_host(Crowds *crowds, Pool *pool, const RunRow *run, Crowd crowd)
{
    crowds->hosts = crowds->hosts ? crowds->hosts : pool_text_table(pool);
    Host *host = g_hash_table_lookup(crowds->hosts, run->host_name);
    if (!host) {
        host = POOL_NEW(pool, Host, 1);
        host->cpus = pool_number_table(pool);
        g_hash_table_insert(crowds->hosts, pool_own_memory(pool, g_strdup(run->host_name)), host);
    }
    g_auto(GStrv) numbers = g_strsplit(run->runnable_cpus, ",", 0);
    for (char **number = numbers; *number; number++)
        g_hash_table_add(host->cpus, NUMBER_KEY(g_ascii_strtoull(*number, NULL, 10)));
    host->crowd = (Crowd){host->crowd.cpu_ns + crowd.cpu_ns, host->crowd.runnable_ns + crowd.runnable_ns,
                          MAX(host->crowd.wall_ns, crowd.wall_ns), MAX(g_hash_table_size(host->cpus), 1)};
}

static void add(void *state, const HostInput *input)
{
    Crowds *crowds = state;
    const RunRow *run = profile_run(input->profile);
    Crowd crowd = {(double)(run->user_ns + run->system_ns), (double)run->runnable_ns, (double)run_wall_ns(run),
                   run_shared_cpus(run)};
    crowds->in_turn_ns += saving_of(crowd);
    crowds->worst = saving_of(crowd) > saving_of(crowds->worst) ? crowd : crowds->worst;
    if (run->host_name && run->runnable_cpus)
        add_to_host(crowds, input->pool, run, crowd);
    if (crowd.runnable_ns <= LEAST_WAIT * crowd.cpu_ns)
        return;
    ARRAY_FOR_EACH (const SampleRow, sample, input->samples)
        if (!(sample->flags & SAMPLE_BLOCKED) && !input->spinning[sample->stack])
            host_lines_add(&crowds->lines, input, sample);
}

static Crowd worst_of_job(const Crowds *crowds)
{
    Crowd worst = crowds->worst;
    g_autoptr(GList) hosts = crowds->hosts ? g_hash_table_get_values(crowds->hosts) : NULL;
    for (const GList *link = hosts; link; link = link->next) {
        Crowd crowd = ((const Host *)link->data)->crowd;
        worst = saving_of(crowd) > saving_of(worst) ? crowd : worst;
    }
    return worst;
}

static void judge_crowds(void *state, HostJudge *judge)
{
    const Crowds *crowds = state;
    bool is_job = judge->views.summary->concurrent;
    Crowd crowd = is_job ? worst_of_job(crowds) : crowds->worst;
    uint64_t function_ns;
    const HostLine *worst = host_lines_worst(&crowds->lines, &function_ns);
    Finding *finding = host_judge_add(judge, "oversubscribed",
                                      host_saving_of_wall_time(is_job ? saving_of(crowd) : crowds->in_turn_ns),
                                      worst ? worst->at : (SourceLocation){0}, FROM_WAITING);
    if (!finding)
        return;
    finding->title = g_strdup(is_job ? "More ranks and threads than CPUs" : "More threads than CPUs");
    finding->evidence = g_strdup_printf(
        "On average %.1f threads were ready to run on %.0f CPU%s, which they kept %.0f%% busy; they waited for %.2f s.",
        demand_of(crowd), crowd.cpus, crowd.cpus == 1 ? "" : "s",
        MIN(100 * crowd.cpu_ns / crowd.cpus / crowd.wall_ns, 100), crowd.runnable_ns / 1e9);
    finding->remedy = g_strdup(
        "Give it more CPUs (see taskset or the launcher's binding). Fewer threads save only spinning and switching.");
}

const HostRule OVERSUBSCRIBED_RULE = {sizeof(Crowds), add, judge_crowds};
