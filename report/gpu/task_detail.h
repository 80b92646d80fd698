/* What is known of a kernel, copy or memset beyond its time: launch shapes, bytes, and where and why it stalls. */
#pragma once
#include "profile/profile.h"
#include "report/gpu/sample_yield.h"
#include "report/gpu/task_shapes.h"
#include "report/views/stall_list.h"

/* A source line, or a whole function where there are no lines. */
typedef struct {
    char *function, *file, *text;
    uint32_t line;
    uint64_t samples;
    GPtrArray *stalls;
} StallSite;

/* Once finished, `stalls` and `sites` are sorted, largest first, and empty if the yield is scant. */
typedef struct TaskDetail {
    bool is_kernel;
    bool has_slow_doubles; /* It ran on a GPU with hardly any units for double precision. */
    TaskShapes shapes;
    ShapeRow shape; /* Once finished: the one with the most time. */
    uint64_t samples;
    SampleYield yield; /* All 0 unless a GPU was sampled. */
    GPtrArray *stalls, *sites;
    bool stalls_estimated; /* They are also of launches that a filter leaves out. */

    /* private */
    GHashTable *sites_by_key;
} TaskDetail;

TaskDetail *task_detail_create(void);
void task_detail_destroy(TaskDetail *detail);

/* `whole_ns` is as for runs_of. */
void task_detail_add_operations(TaskDetail *detail, const Profile *profile, const OperationTotalRow *total,
                                uint64_t whole_ns);

/* `line_texts` maps PAIR_KEY(source, line) to its text. */
void task_detail_add_samples(TaskDetail *detail, const Profile *profile, GHashTable *line_texts,
                             const PcSampleRow *row);
void task_detail_finish(TaskDetail *detail);

/* The part of the kernel, from 0 to 1, that so many of its samples stand for. */
double task_detail_share(const TaskDetail *detail, uint64_t samples);

/* Whether it has samples that say why it stalls. */
bool task_detail_has_reasons(const TaskDetail *detail);
