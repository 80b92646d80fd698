/* One process's recent launches, by the correlation id that their operations will bring. Memory is bounded, and ids
 * may wrap. */
#pragma once
#include <stdbool.h>

#include "profile/rows.h"

/* A launch is kept until at least this many later ones have come; or fewer, once it has had its operation. */
enum { LAUNCH_TABLE_KEPT = 1 << 20, LAUNCH_TABLE_KEPT_ANSWERED = 1 << 16 };

typedef struct {
    uint64_t time_ns;
    ProfileId thread, stack;
} Launch;

typedef struct LaunchTable LaunchTable;

LaunchTable *launch_table_create(void);
void launch_table_destroy(LaunchTable *table);
void launch_table_add(LaunchTable *table, uint32_t correlation, Launch launch);

/* All zeros for an unknown launch. `more_may_come` is for a graph's launch, which may give more operations much
 * later. */
Launch launch_table_find(LaunchTable *table, uint32_t correlation, bool more_may_come);
