/* The lines that launch GPU work, summed over profiles. */
#pragma once
#include "report/code/own_code.h"
#include "report/tree/function_table.h"

/* Where the program's own code was. */
typedef struct {
    const Function *function;
    const char *file; /* NULL, with line 0, if not known. */
    uint32_t line;
} CodePlace;

/* `location` may be NULL, for the label `otherwise`. */
CodePlace code_place(const Profile *profile, FunctionTable *table, const LocationRow *location, LabelKind otherwise);

/* The calls that launched from one stack. They are shared among its tasks by their operations. */
typedef struct {
    uint64_t operations;
    bool is_counted; /* Whether the rest is known. */
    uint64_t launches, waited, idle_ns;
} StackLaunches;

/* From NUMBER_KEY(stack) to StackLaunches, for each stack that has operations. */
GHashTable *launches_by_stack(const Profile *profile);

/* The launches of one task from one line. */
typedef struct {
    const Function *caller, *task; /* The caller is the program's own function. */
    const char *file;
    uint32_t line;
    uint64_t operations, gpu_ns;
    uint64_t launches; /* Fewer than the operations, for a graph. */
    uint64_t waited;   /* Launches after which the thread waited before it launched again. */
    uint64_t idle_ns;  /* The gaps, with no device at work, that these operations ended. Start-up is no part of it. */
} LaunchSite;

/* Adds to `sites`, an array of LaunchSite of which `index` is the set. */
void launch_sites_add(GPtrArray *sites, GHashTable *index, const Profile *profile, FunctionTable *table,
                      OwnCodeFinder *finder);
GHashTable *launch_sites_index_create(void);
