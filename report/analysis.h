/* Everything that the writers show, summed over one or more profiles. It keeps no pointer into them. */
#pragma once
#include "report/advice/advice.h"
#include "report/gpu/migrations.h"
#include "report/gpu/roofline.h"
#include "report/gpu/task_detail.h"
#include "report/gpu/wall_time.h"
#include "report/tree/filter.h"
#include "report/tree/tally_watcher.h"
#include "report/views/blocked_calls.h"
#include "report/views/call_counts.h"
#include "report/views/groups.h"
#include "report/views/instruction_times.h"
#include "report/views/ranks.h"

typedef enum {
    SIDES_BOTH, /* Waiting for the GPU is the GPU's time seen twice, so it is in the summary alone. */
    SIDES_HOST, /* It is <GPU wait>, under its caller. */
    SIDES_GPU,
} Sides;

/* Threads with shown samples that ran for only a few sampling periods. */
typedef struct {
    uint64_t count, sampled_ns;
    uint64_t periods_ns;   /* One of each thread's, summed. */
    uint64_t misplaced_ns; /* The same for all threads, brief or not: the most that can be in the wrong place. */
} BriefThreads;

typedef struct {
    /* These three may be changed before the first profile. They shape the rows; the summary is of everything. */
    Sides sides;
    Filter *filter;
    Groups *groups;
    LineTimes *lines;               /* NULL unless it is set before the first profile. The analysis then owns it. */
    TallyWatcher watcher;           /* All NULL unless it is set by then. */
    InstructionTimes *instructions; /* Like `lines`, which it needs. */

    Summary summary;
    Ranks *ranks; /* To be shown if the summary is concurrent. */
    WallTime *wall_time;
    FunctionTable *table;
    CallGraph *graph;
    CallCounts *counts;
    KernelTimes *kernel_times;
    /* PC samples in device functions that several kernels call, which cannot be told apart. */
    TaskDetail *shared_code;
    PcSamplingRow pc_sampling; /* Only CUPTI's counts, summed. */
    GPtrArray *details;
    Migrations *migrations;
    Advice *advice;
    Roofline *roofline;
    double squared_weights; /* Summed over the samples that are shown. */
    uint64_t shown_samples; /* Of CPU time. */
    uint64_t shown_unsampled_ns, shown_biased_ns;
    BriefThreads brief_threads;
    uint64_t unplaced_ns; /* Left out by the filter for want of a stack, a thread or a time to judge it by. */

    /* Once finished: */
    GPtrArray *functions; /* By total time, which is the order of their indexes. */
    GPtrArray *by_self;
    GPtrArray *blocked_calls, *system_calls; /* SystemCallTimes, without CPU time and with it. */
    TimeSplit shown;
    uint64_t total_ns; /* Of all rows. */
    /* The most that any row's share of that, less <unsampled>, is off, with 95% confidence; 0 if none is sampled. */
    double sampling_error;
} Analysis;

Analysis *analysis_create(Sides sides);
void analysis_destroy(Analysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, analysis_destroy)

/* Whether profiles must come with their table of single operations. */
bool analysis_needs_timeline(const Analysis *analysis);

/* It rewrites the stacks of OpenMP workers in `profile`, and those that are too deep. */
void analysis_add(Analysis *analysis, Profile *profile);
void analysis_finish(Analysis *analysis);
