/* Holds theoretical occupancy against the CUDA toolkit's own calculator, which needs no GPU. */
#include <criterion/criterion.h>
#include <cuda_occupancy.h>

#include "report/gpu/occupancy.h"

enum { KB = 1024, REGISTERS = 65536 };

static const struct {
    uint32_t capability, max_warps, shared_kb;
} GENERATIONS[] = {{70, 64, 96},   {72, 64, 96},   {75, 32, 64},  {80, 64, 164},  {86, 48, 100},
                   {87, 48, 164},  {89, 48, 100},  {90, 64, 228}, {100, 64, 228}, {103, 64, 228},
                   {110, 48, 228}, {120, 48, 100}, {121, 48, 100}};

static cudaOccDeviceProp properties_of(const DeviceRow *device)
{
    size_t reserved = device->capability >= 80 ? KB : 0;
    return (cudaOccDeviceProp){.computeMajor = (int)device->capability / 10,
                               .computeMinor = (int)device->capability % 10,
                               .maxThreadsPerBlock = 1024,
                               .maxThreadsPerMultiprocessor = (int)(device->max_warps * device->warp_threads),
                               .regsPerBlock = REGISTERS,
                               .regsPerMultiprocessor = REGISTERS,
                               .warpSize = (int)device->warp_threads,
                               .sharedMemPerBlock = (size_t)48 * KB,
                               .sharedMemPerMultiprocessor = device->shared_bytes,
                               .numSms = 1,
                               .sharedMemPerBlockOptin = device->shared_bytes - reserved,
                               .reservedSharedMemPerBlock = reserved};
}

/* Returns the limit that they agree on. */
static OccupancyLimit expect_agreement(const DeviceRow *device, const ShapeRow *shape)
{
    static const unsigned factors[] = {[LIMIT_NONE] = OCC_LIMIT_WARPS,
                                       [LIMIT_REGISTERS] = OCC_LIMIT_REGISTERS,
                                       [LIMIT_SHARED_MEMORY] = OCC_LIMIT_SHARED_MEMORY,
                                       [LIMIT_BLOCK_SIZE] = OCC_LIMIT_WARPS | OCC_LIMIT_BLOCKS};
    cudaOccDeviceProp properties = properties_of(device);
    cudaOccFuncAttributes kernel = {.maxThreadsPerBlock = 1024,
                                    .numRegs = (int)shape->registers,
                                    .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
                                    .maxDynamicSharedSizeBytes = shape->shared_bytes,
                                    .numBlockBarriers = 1};
    cudaOccDeviceState state = {.carveoutConfig = SHAREDMEM_CARVEOUT_DEFAULT};
    cudaOccResult theirs = {0};
    cudaOccError error = cudaOccMaxActiveBlocksPerMultiprocessor(&theirs, &properties, &kernel, &state,
                                                                 (int)shape->block_x, shape->shared_bytes);
    Occupancy ours = occupancy_of(device, shape);
    if (error || (int)ours.blocks != theirs.activeBlocksPerMultiprocessor ||
        (ours.blocks && !(theirs.limitingFactors & factors[ours.limit])))
        cr_assert_fail("capability %u, %u threads, %u registers, %u bytes: %u blocks by limit %d, not %d by %#x (%d)",
                       device->capability, shape->block_x, shape->registers, shape->shared_bytes, ours.blocks,
                       ours.limit, theirs.activeBlocksPerMultiprocessor, theirs.limitingFactors, error);
    return ours.limit;
}

Test(occupancy, agrees_with_the_toolkit_from_volta_to_blackwell)
{
    for (size_t i = 0; i < sizeof GENERATIONS / sizeof *GENERATIONS; i++) {
        DeviceRow device = {.capability = GENERATIONS[i].capability,
                            .max_warps = GENERATIONS[i].max_warps,
                            .warp_threads = 32,
                            .registers = REGISTERS,
                            .shared_bytes = GENERATIONS[i].shared_kb * KB};
        cudaOccDeviceProp properties = properties_of(&device);
        cr_assert_eq(cudaOccMaxBlocksPerMultiprocessor((int *)&device.max_blocks, &properties), CUDA_OCC_SUCCESS);
        unsigned limits_seen = 0;
        ShapeRow shape = {0};
        for (shape.block_x = 1; shape.block_x <= 1024; shape.block_x += shape.block_x % 32 ? 31 : 1)
            for (shape.registers = 1; shape.registers <= 255; shape.registers += shape.registers % 8 ? 7 : 1)
                for (shape.shared_bytes = 0; shape.shared_bytes < device.shared_bytes + KB;
                     shape.shared_bytes += shape.shared_bytes % 128 ? 127 + shape.shared_bytes / 8192 * 512 : 1)
                    limits_seen |= 1U << expect_agreement(&device, &shape);
        cr_expect_eq(limits_seen, 0xf);
    }
}
