/* Notices of the ranks that failed, are missing or repeated, or are from another run. */
#pragma once
#include "report/views/summary.h"

/* One profile of a rank. A rank that is in several profiles has an entry for each. */
typedef struct {
    uint32_t number;
    char *host; /* Fit to show, or NULL. */
    Ending ending;
    uint32_t job_size; /* 0 if not known. */
    int64_t start_s;   /* Since 1970, or 0. */
    uint64_t wall_ns, cpu_ns, gpu_ns;
} RankRun;

/* `ranks` is sorted by number. */
void rank_notices_add(Summary *summary, const RankRun *ranks, guint count);
