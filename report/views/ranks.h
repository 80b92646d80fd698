/* The ranks of a parallel job, and how each function's costs spread over them. It keeps no rank's own rows. */
#pragma once
#include "report/views/rank_notices.h"
#include "report/views/rank_times.h"

typedef struct {
    uint64_t min, max, sum;
    uint32_t slowest; /* The lowest rank that has `max`. */
    unsigned ranks;   /* The number of ranks with a value. */
} Spread;

void spread_add(Spread *spread, uint32_t rank, uint64_t value);

typedef struct {
    Spread self, total;
} FunctionSpread;

typedef struct {
    GArray *list; /* RankRun; once finished, by number. */
    /* Once finished: */
    bool is_job; /* There are two different ranks, so the rest can be shown. */
    Spread wall, cpu, compute;
    double excess_errors; /* How far the most compute is above the mean, in standard errors of sampling. */
    unsigned hosts;

    /* private */
    Pool *pool;
    unsigned profiles;
    bool of_launcher, has_many_jobs;
    ProfileRanks present; /* Of the present profile. */
    GArray *charges;      /* Its values, which wait here since a launcher's ranks come in no order. */
    GHashTable *spreads;  /* (function number, metric) -> FunctionSpread */
    CallTree *tree;       /* The part of the report's tree that one rank reaches. */
    GPtrArray *copies;    /* By the id of a node of the report's tree: its copy in `tree`, or NULL. */
    GPtrArray *copied;    /* The report's nodes that have a copy. */
} Ranks;

Ranks *ranks_create(Pool *pool);

/* Around each profile's values. A launcher's ranks count only if its profile is the report's only one. */
void ranks_begin_profile(Ranks *ranks, Selection *selection, uint64_t cpu_ns, uint64_t gpu_ns);
void ranks_add(Ranks *ranks, ProfileId thread, const CallNode *node, guint metric, uint64_t value);
const RankRun *ranks_of_thread(const Ranks *ranks, ProfileId thread); /* NULL if it is of no rank. */
void ranks_end_profile(Ranks *ranks, const FunctionTable *functions, guint metrics);

/* Adds notices of what is amiss. If the profiles are different ranks, makes `summary` that of a concurrent job. */
void ranks_finish(Ranks *ranks, Summary *summary);

/* A rank that lacks the function counts as 0. */
FunctionSpread ranks_spread(const Ranks *ranks, const Function *function, guint metric);

static inline uint64_t ranks_mean(const Ranks *ranks, Spread spread)
{
    return spread.sum / ranks->list->len;
}
