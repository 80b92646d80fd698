/* For each launch stack: its calls, how many were followed by a wait, and the idle time that its operations ended. */
#pragma once
#include "profile/builder.h"

typedef struct LaunchTotals LaunchTotals;

LaunchTotals *launch_totals_create(ProfileBuilder *builder);
void launch_totals_destroy(LaunchTotals *totals);

/* A thread's launches and waits come in the order in which it made them. A stack may be 0. */
void launch_totals_add_launch(LaunchTotals *totals, ProfileId thread, ProfileId stack);
void launch_totals_add_wait(LaunchTotals *totals, ProfileId thread, ProfileId stack);

void launch_totals_add_idle(LaunchTotals *totals, ProfileId stack, uint64_t ns);

/* Writes the rows, once. */
void launch_totals_finish(LaunchTotals *totals);
