/* The ranks of a parallel job, and how each function's costs spread over them. It keeps no rank's own rows. */
#pragma once
#include "report/tree/call_tree.h"
#include "report/views/rank_notices.h"

typedef struct {
    uint64_t min, max, sum;
    uint32_t slowest; /* The lowest rank that has `max`. */
    unsigned ranks;   /* The number of ranks with a value. */
} Spread;

typedef struct {
    Spread self, total;
} FunctionSpread;

typedef struct {
    GArray *list; /* RankRun; once finished, by number. */
    Spread wall, cpu;
    unsigned hosts; /* Once finished. */

    /* private */
    Pool *pool;
    GHashTable *spreads; /* (function number, metric) -> FunctionSpread */
    CallTree *tree;      /* The part of the report's tree that the present profile reaches; NULL with no rank. */
    GPtrArray *copies;   /* By the id of a node of the report's tree: its copy in `tree`, or NULL. */
    GPtrArray *copied;   /* The report's nodes that have a copy. */
} Ranks;

Ranks *ranks_create(Pool *pool);

/* Around each profile's values. They do nothing for a profile that has no rank. */
void ranks_begin_profile(Ranks *ranks, const RunRow *run, uint64_t cpu_ns, uint64_t gpu_ns);
void ranks_add(Ranks *ranks, const CallNode *node, guint metric, uint64_t value);
void ranks_end_profile(Ranks *ranks, const FunctionTable *functions, guint metrics);

/* If there are two different ranks, makes `summary` that of a concurrent job, with notices of what is amiss. */
void ranks_finish(Ranks *ranks, Summary *summary);

/* A rank that lacks the function counts as 0. */
FunctionSpread ranks_spread(const Ranks *ranks, const Function *function, guint metric);

static inline uint64_t ranks_mean(const Ranks *ranks, Spread spread)
{
    return spread.sum / ranks->list->len;
}
