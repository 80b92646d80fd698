/* What a GPU program's start-up was spent on, and the builds that it repeats later. */
#pragma once
#include "report/code/own_code.h"
#include "report/gpu/wall_time.h"

/* Adds one profile to the `start_up` and `rebuilds` of `wall`. `parts_ns` has what each state gave to WALL_START_UP. */
void start_up_add(WallTime *wall, const Profile *profile, FunctionTable *table, OwnCodeFinder *finder,
                  const uint64_t parts_ns[PHASE_STATES]);

/* Sorts both, and scales the first from `summed_ns` to the final WALL_START_UP. */
void start_up_finish(WallTime *wall, uint64_t summed_ns);
