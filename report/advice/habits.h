/* Costly habits, such as tiny launches: a profile's GPU operations, summed by habit and by the line that launched them.
 * judge.h decides whether a habit costs enough to mention.
 *
 * Only totals are read, so a thinned timeline changes nothing. No pointer into a profile is kept. */
#pragma once
#include "report/gpu/launch_sites.h"
#include "report/gpu/task_detail.h"

typedef enum {
    HABIT_OWN_KERNEL, /* A kernel that is long enough to tune, and not a vendor library's. */
    HABIT_SMALL_GRID,
    HABIT_TINY_LAUNCH,
    HABIT_WAIT_AFTER_LAUNCH,
    HABIT_TINY_COPY,
    HABIT_PAGEABLE_COPY,
    HABITS
} Habit;

typedef struct {
    Runs runs;
    double launches, waited; /* Launch calls, and those of them that the thread waited after. */
    double idle_ns;          /* The gaps, with no device at work, that these operations ended. */
    double unused_ns;        /* Of a kernel: its time, times the share of the device that its grid leaves empty. */
    /* Of launches whose bytes are counted exactly: their time, and what it would be at peak bandwidth. */
    double counted_ns, at_peak_ns;
} HabitCost;

/* One task's operations from one line. */
typedef struct {
    const Function *task;
    SourceLocation at;
    HabitCost cost;
    /* Of the operation total with the most time, which is `part_ns`: */
    uint64_t part_ns;
    ShapeRow shape;
    Occupancy occupancy;
    uint32_t processors;
    bool opencl, on_cpu, on_tensor_cores;
} Case;

typedef struct {
    GPtrArray *cases[HABITS];
    HabitCost loops, copies_in_loops; /* Of all stacks that launch often. */
    uint64_t operations;
    GHashTable *by_key[HABITS];
} Habits;

/* A sum of cases. */
typedef struct {
    const Function *task; /* Set only where cases are summed by task. */
    HabitCost cost;
    const Case *worst; /* The case with most time, its gaps included; NULL if there are none. */
    unsigned cases;
} CaseSum;

void case_sum_add(CaseSum *sum, const Case *more);

void habits_init(Habits *habits, Pool *pool);
void habits_add(Habits *habits, const Profile *profile, FunctionTable *table, const CodeRoles *roles);
