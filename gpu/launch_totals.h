/* For each launch stack: its calls, how many were followed by a wait, and the idle time that its operations ended. */
#pragma once
#include "profile/builder.h"

typedef struct LaunchTotals LaunchTotals;

LaunchTotals *launch_totals_create(ProfileBuilder *builder);
void launch_totals_destroy(LaunchTotals *totals);

/* These may come late and out of order, by half a million calls. A stack may be 0. */
void launch_totals_add_launch(LaunchTotals *totals, ProfileId thread, ProfileId stack, uint64_t time_ns);
void launch_totals_add_wait(LaunchTotals *totals, ProfileId thread, ProfileId stack, uint64_t start_ns);

void launch_totals_add_idle(LaunchTotals *totals, ProfileId stack, uint64_t ns);

/* Writes the rows, once. */
void launch_totals_finish(LaunchTotals *totals);
