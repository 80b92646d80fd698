/* Lays out what `gpprof top` shows, as lines of text that are fit to show. */
#pragma once
#include "cli/top/functions.h"
#include "sampler/process/task_loads.h"

typedef struct {
    const TaskLoads *tasks;
    const HotList *hot;      /* NULL unless a process is watched. */
    const GPtrArray *gpus;   /* GpuReadings */
    const char *gpu_failure; /* May be NULL. */
} TopFacts;

typedef struct {
    char *text;
    bool is_heading;
} TopLine;

/* Tables and names are shortened to suit that size, which is 0 by 0 for no limit, but the lines may still exceed it.
 * The caller frees the array. */
GArray *top_view(const TopFacts *facts, int columns, int rows);
