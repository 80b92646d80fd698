/* The ranks of a parallel job, and how each function's time spreads over them. It keeps no rank's own rows. */
#pragma once
#include "report/tree/call_graph.h"
#include "report/views/summary.h"

/* One profile. A rank that is in several has an entry for each. */
typedef struct {
    uint32_t number;
    char *host; /* Fit to show, or NULL. */
    Ending ending;
    uint32_t job_size; /* 0 if not known. */
    int64_t start_s;   /* Since 1970, or 0. */
    uint64_t wall_ns, cpu_ns, gpu_ns;
} RankRun;

typedef struct {
    uint64_t min_ns, max_ns, sum_ns;
    uint32_t slowest; /* The lowest rank that has `max_ns`. */
    unsigned ranks;   /* That have any time. */
} Spread;

typedef struct {
    Spread self, total;
} FunctionSpread;

typedef struct {
    GArray *list; /* RankRun; once finished, by number. */
    Spread wall, cpu;
    unsigned hosts; /* Once finished. */

    /* private */
    bool in_profile;
    GHashTable *functions;
    GArray *slots;
} Ranks;

Ranks *ranks_create(void);
void ranks_destroy(Ranks *ranks);

/* Around each profile's times. They do nothing for a profile that has no rank. */
void ranks_begin_profile(Ranks *ranks, const RunRow *run, uint64_t cpu_ns, uint64_t gpu_ns);
void ranks_add_time(Ranks *ranks, CallNode *leaf, uint64_t ns);
void ranks_end_profile(Ranks *ranks);

/* If there are two different ranks, makes `summary` that of a concurrent job, with notices of what is amiss. */
void ranks_finish(Ranks *ranks, Summary *summary);

/* A rank that lacks the function counts as 0. */
FunctionSpread ranks_spread(const Ranks *ranks, const Function *function);

static inline uint64_t ranks_mean_ns(const Ranks *ranks, Spread spread)
{
    return spread.sum_ns / ranks->list->len;
}
