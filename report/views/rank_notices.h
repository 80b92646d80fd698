/* Notices of the ranks that failed, are missing or repeated, or are from another run. */
#pragma once
#include "report/views/profile_ranks.h"
#include "report/views/summary.h"

/* `ranks` is sorted by number. */
void rank_notices_add(Summary *summary, const RankRun *ranks, guint count);
