/* The ways in which a task ran, each with its count and durations: a kernel's launch shapes, or the kinds of memory
 * that a copy went between. It keeps no pointer into a profile. */
#pragma once
#include <stdbool.h>

#include "base/pool.h"
#include "profile/profile.h"
#include "report/gpu/occupancy.h"

typedef struct {
    uint64_t count, total_ns, bytes; /* Within a time range, of the part that lies in it. */
    /* These are of whole operations, even those that a range cuts. They are not known if `max_ns` is 0. */
    uint64_t min_ns, max_ns, whole_ns;
} Runs;

/* `total` may be of the parts of operations whose durations add up to `whole_ns`. */
Runs runs_of(const OperationTotalRow *total, uint64_t whole_ns);
void runs_add(Runs *sum, const Runs *more);
double runs_mean_ns(const Runs *runs);

/* 0 if it is not known. */
double gbytes_per_second(uint64_t bytes, uint64_t ns);

typedef struct {
    ShapeRow shape; /* Its kinds of memory are static texts, or NULL. */
    Occupancy occupancy;
    Runs runs;
} ShapeUse;

/* "pageable", "pinned", "managed" or "in place": the side of a copy that is not the device's. NULL if there is none, or
 * it is not known. */
const char *shape_host_memory(const ShapeRow *shape);

/* The time to reckon a bandwidth by: 0 for bytes that stay in place. */
uint64_t shape_moving_ns(const ShapeRow *shape, const Runs *runs);

typedef struct {
    Runs all;
    GPtrArray *uses; /* ShapeUse, for each shape and occupancy; once finished, longest first. */
    GHashTable *by_key;
} TaskShapes;

void task_shapes_init(TaskShapes *shapes, Pool *pool);
void task_shapes_add(TaskShapes *shapes, const DeviceRow *device, const ShapeRow *shape, const Runs *runs);
void task_shapes_finish(TaskShapes *shapes);
