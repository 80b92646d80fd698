#include "report/gpu/occupancy.h"

#include <glib.h>

/* These rules hold from Volta to the last generation that they were checked against. */
enum { FIRST_CAPABILITY = 70, AMPERE_CAPABILITY = 80, LAST_CAPABILITY = 129 };
enum { MAX_BLOCK_THREADS = 1024, SCHEDULERS = 4, REGISTER_UNIT = 256 };

static uint64_t round_up(uint64_t number, uint64_t unit)
{
    return (number + unit - 1) / unit * unit;
}

static double volume(uint32_t x, uint32_t y, uint32_t z)
{
    return (double)x * MAX(y, 1) * MAX(z, 1);
}

double shape_blocks(const ShapeRow *shape)
{
    return volume(shape->grid_x, shape->grid_y, shape->grid_z);
}

double shape_block_threads(const ShapeRow *shape)
{
    return volume(shape->block_x, shape->block_y, shape->block_z);
}

/* Each scheduler has its own part of the register file, and a warp's registers must all be in one part. */
static uint32_t warps_by_registers(const DeviceRow *device, const ShapeRow *shape)
{
    uint64_t per_warp = round_up((uint64_t)shape->registers * device->warp_threads, REGISTER_UNIT);
    return device->registers / SCHEDULERS / per_warp * SCHEDULERS;
}

/* From Ampere on, the driver takes 1 KB for each block. */
static uint32_t blocks_by_shared_memory(const DeviceRow *device, const ShapeRow *shape)
{
    uint64_t per_block = device->capability >= AMPERE_CAPABILITY ? round_up(shape->shared_bytes + UINT64_C(1024), 128)
                                                                 : round_up(shape->shared_bytes, 256);
    return per_block ? device->shared_bytes / per_block : UINT32_MAX;
}

Occupancy occupancy_of(const DeviceRow *device, const ShapeRow *shape)
{
    double threads = shape_block_threads(shape);
    if (device->api != API_CUDA || device->capability < FIRST_CAPABILITY || device->capability > LAST_CAPABILITY ||
        !device->warp_threads || !device->shared_bytes || !shape->registers || threads < 1 ||
        threads > MAX_BLOCK_THREADS)
        return (Occupancy){0};

    uint32_t block_warps = round_up((uint64_t)threads, device->warp_threads) / device->warp_threads;
    uint32_t by_size = MIN(device->max_warps / block_warps, device->max_blocks);
    uint32_t by_registers = warps_by_registers(device, shape) / block_warps;
    uint32_t by_shared_memory = blocks_by_shared_memory(device, shape);
    uint32_t blocks = MIN(by_size, MIN(by_registers, by_shared_memory));
    /* The kernel did run, so the profile must lack a fact about it or its device. */
    if (blocks == 0)
        return (Occupancy){0};

    Occupancy occupancy = {blocks, blocks * block_warps, device->max_warps, LIMIT_NONE};
    if (occupancy.warps < occupancy.max_warps)
        occupancy.limit = blocks == by_size        ? LIMIT_BLOCK_SIZE
                          : blocks == by_registers ? LIMIT_REGISTERS
                                                   : LIMIT_SHARED_MEMORY;
    return occupancy;
}

double occupancy_share(const Occupancy *occupancy)
{
    return occupancy->warps ? (double)occupancy->warps / occupancy->max_warps : 0;
}

const char *occupancy_limit_name(OccupancyLimit limit)
{
    static const char *const names[] = {
        [LIMIT_REGISTERS] = "registers", [LIMIT_SHARED_MEMORY] = "shared memory", [LIMIT_BLOCK_SIZE] = "block size"};
    return names[limit];
}
