/* Names the ranks that failed, are missing or repeated, or are from another run. */
#pragma once
#include "report/views/ranks.h"

/* `ranks` is sorted by number. */
void rank_notices_add(Summary *summary, const RankRun *ranks, guint count);
