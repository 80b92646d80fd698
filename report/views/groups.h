/* A report's time, divided among threads, processes, modules or ranks. Its text is fit to show. */
#pragma once
#include "report/tree/call_graph.h"

typedef enum { GROUP_NONE, GROUP_THREAD, GROUP_PROCESS, GROUP_MODULE, GROUP_RANK, GROUPINGS } Grouping;

/* "thread" and so on; NULL for GROUP_NONE. */
const char *grouping_name(Grouping grouping);

typedef struct {
    const Function *function;
    uint64_t self_ns;
} GroupRow;

typedef struct {
    const CallNode *node;
    uint64_t self_ns;
} GroupPath;

typedef struct {
    char *name;        /* Unique. */
    uint32_t pid, tid; /* 0 where they do not apply. */
    /* Once finished: */
    TimeSplit time;
    GArray *rows;  /* GroupRow, longest first. */
    GArray *paths; /* GroupPath, in the order in which they came. */

    /* private */
    GHashTable *path_positions;
} Group;

typedef struct {
    Grouping grouping;
    GPtrArray *list; /* Of those with time; once finished, longest first. */

    /* private */
    GHashTable *by_name;
} Groups;

/* With GROUP_NONE. */
Groups *groups_create(void);
void groups_destroy(Groups *groups);

/* For every grouping but by module. `thread` may be 0. */
Group *groups_of_thread(Groups *groups, const Profile *profile, ProfileId thread);
Group *groups_named(Groups *groups, const char *name);

void group_add(Group *group, const CallNode *node, uint64_t ns);

/* Needs the functions' final names. */
void groups_finish(Groups *groups);
