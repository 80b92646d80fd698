#include <math.h>

#include "report/gpu/roofline.h"

enum { HALF, BFLOAT16, SINGLE, DOUBLE, PRECISIONS };

/* Multiply-adds in one cycle of one multiprocessor, outside its tensor cores, from NVIDIA's programming and best
 * practices guides, samples and architecture papers. 0 where it is not known. The rates of tensor cores differ among
 * products of one capability. */
static const struct {
    uint32_t capability;
    unsigned lanes[PRECISIONS];
} THROUGHPUTS[] = {
    {50, {0, 0, 128, 4}},     {52, {0, 0, 128, 4}},      {53, {256, 0, 128, 4}},   {60, {128, 0, 64, 32}},
    {61, {2, 0, 128, 4}},     {62, {256, 0, 128, 4}},    {70, {128, 0, 64, 32}},   {72, {128, 0, 64, 0}},
    {75, {128, 0, 64, 2}},    {80, {256, 128, 64, 32}},  {86, {128, 128, 128, 2}}, {87, {0, 0, 128, 2}},
    {89, {128, 128, 128, 2}}, {90, {256, 256, 128, 64}}, {100, {128, 0, 128, 64}}, {103, {128, 0, 128, 2}},
    {110, {0, 0, 128, 2}},    {120, {128, 128, 128, 2}}, {121, {128, 0, 128, 2}},
};

/* Four schedulers each start one instruction of a warp in a cycle. */
enum { ISSUED_LANES = 128 };

/* Precisions may run side by side, so the limit is the precision that needs most cycles, or else the issue rate. */
static double operations_per_cycle(const unsigned *lanes, const KernelWorkRow *work)
{
    const uint64_t counts[PRECISIONS] = {work->half_ops, work->bfloat16_ops, work->single_ops, work->double_ops};
    double cycles = 0, operations = 0;
    for (int i = 0; i < PRECISIONS; i++) {
        if (!counts[i])
            continue;
        if (!lanes[i])
            return NAN;
        cycles = MAX(cycles, counts[i] / (2.0 * lanes[i]));
        operations += counts[i];
    }
    double packed = (double)counts[HALF] + counts[BFLOAT16];
    cycles = MAX(cycles, (operations - packed / 2) / (2 * ISSUED_LANES));
    return cycles ? operations / cycles : NAN;
}

static const unsigned *lanes_of(const DeviceRow *device)
{
    static const unsigned unknown[PRECISIONS];
    for (size_t i = 0; i < G_N_ELEMENTS(THROUGHPUTS); i++)
        if (THROUGHPUTS[i].capability == device->capability)
            return THROUGHPUTS[i].lanes;
    return unknown;
}

unsigned roofline_double_lanes(const DeviceRow *device)
{
    return lanes_of(device)[DOUBLE];
}

Rates roofline_device_peaks(const DeviceRow *device, const KernelWorkRow *work)
{
    double per_cycle = device->processors && device->clock_khz && !work->tensor_ops
                           ? operations_per_cycle(lanes_of(device), work)
                           : NAN;
    return (Rates){per_cycle * device->processors * device->clock_khz / 1e6,
                   device->memory_kb_per_s ? device->memory_kb_per_s / 1e6 : NAN};
}
