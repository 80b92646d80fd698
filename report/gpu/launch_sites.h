/* The lines that launch GPU work, summed over profiles. */
#pragma once
#include "report/code/own_code.h"
#include "report/tree/source_location.h"

/* The launch calls from one stack. Its tasks share them in proportion to their operations. */
typedef struct {
    uint64_t stack, operations;
    bool is_counted; /* Whether the profile has the three totals below. */
    uint64_t launches, waited, idle_ns;
} StackLaunches;

/* The caller frees the table. */
GHashTable *launches_by_stack(const Profile *profile);
StackLaunches *launches_of_stack(GHashTable *launches, ProfileId stack);

/* The launches of one task from one line. */
typedef struct {
    SourceLocation at;
    const Function *task;
    uint64_t launches; /* A graph's launch counts once, and is shared among its tasks. */
    uint64_t waited;   /* Launches after which the thread waited before it launched again. */
    uint64_t idle_ns;  /* The gaps, with no device at work, that these launches ended. Start-up is no part of it. */
} LaunchSite;

/* Adds the profile's launches to `sites`, an array of LaunchSite. `index` finds a site by `at` and `task`: it is from
 * word_table_create(4). */
void launch_sites_add(GPtrArray *sites, GHashTable *index, const Profile *profile, FunctionTable *table,
                      OwnCodeFinder *finder);
