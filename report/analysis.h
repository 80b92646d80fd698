/* Everything that the writers show, summed over one or more profiles. It keeps no pointer into them. */
#pragma once
#include "report/blocked_calls.h"
#include "report/summary.h"
#include "report/task_detail.h"

typedef enum {
    SIDES_BOTH, /* Waiting for the GPU is the GPU's time seen twice, so it is in the summary alone. */
    SIDES_HOST, /* It is <GPU wait>, under its caller. */
    SIDES_GPU,
} Sides;

typedef struct {
    Sides sides;
    Summary summary;
    FunctionTable *table;
    CallGraph *graph;
    /* PC samples in device functions that several kernels call, which cannot be told apart. */
    TaskDetail *shared_code;
    GPtrArray *details;
    double squared_weights; /* Summed over the samples that are shown. */

    /* Once finished: */
    GPtrArray *functions; /* By total time, which is the order of their indexes. */
    GPtrArray *by_self;
    GPtrArray *blocked_calls;
    uint64_t total_ns; /* Of all rows. */
    /* The most that any row's share of that is off, with 95% confidence; 0 if none is sampled. */
    double sampling_error;
} Analysis;

Analysis *analysis_create(Sides sides);
void analysis_destroy(Analysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, analysis_destroy)

/* It rewrites the stacks of OpenMP workers in `profile`. */
void analysis_add(Analysis *analysis, Profile *profile);
void analysis_finish(Analysis *analysis);
