/* Theoretical occupancy: how many of a kernel's warps one multiprocessor of an NVIDIA GPU can hold at once.
 *
 * It assumes that all of a multiprocessor's shared memory is on offer, and knows nothing of clusters or named
 * barriers, so the true figure can be lower. */
#pragma once
#include "profile/rows.h"

typedef enum {
    LIMIT_NONE,
    LIMIT_REGISTERS,
    LIMIT_SHARED_MEMORY,
    LIMIT_BLOCK_SIZE, /* Blocks are so small that their number runs out, or they do not divide the room for warps. */
} OccupancyLimit;

/* Per multiprocessor. All 0 if it is not known. */
typedef struct {
    uint32_t blocks, warps, max_warps;
    OccupancyLimit limit;
} Occupancy;

Occupancy occupancy_of(const DeviceRow *device, const ShapeRow *shape);

/* From 0 to 1; 0 if it is not known. */
double occupancy_share(const Occupancy *occupancy);

/* NULL for LIMIT_NONE. */
const char *occupancy_limit_name(OccupancyLimit limit);

/* A launch's blocks, and the threads in each; 0 if not known. Doubles, since the product of a profile's three
 * dimensions may overflow. */
double shape_blocks(const ShapeRow *shape);
double shape_block_threads(const ShapeRow *shape);
