/* Totals for each launch stack: its launches, how many of them were waited for, and the device's idle time before their
 * operations. */
#pragma once
#include "profile/builder.h"

typedef struct LaunchTotals LaunchTotals;

LaunchTotals *launch_totals_create(ProfileBuilder *builder);
void launch_totals_destroy(LaunchTotals *totals);

/* A stack may be 0. */
void launch_totals_add_launch(LaunchTotals *totals, ProfileId stack);

/* Launches, waits and operations may come out of order, by up to half a million places. A wait is taken to be for
 * the last operation to end by its return, of those that its process had launched. */
void launch_totals_add_operation(LaunchTotals *totals, const OperationRow *operation);
void launch_totals_add_wait(LaunchTotals *totals, const WaitRow *wait);

void launch_totals_add_idle(LaunchTotals *totals, ProfileId stack, uint64_t ns);

/* Writes the rows, once. */
void launch_totals_finish(LaunchTotals *totals);
