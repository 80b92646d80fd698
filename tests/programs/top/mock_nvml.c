/* Stands in for libnvidia-ml.so.1, with made-up figures for three GPUs: a busy one, which the process MOCK_NVML_PID
 * uses; one that is divided, so gives little, and has 100 users; and one that is lost. MOCK_NVML_INIT is the result of
 * starting. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { OK = 0, INVALID = 2, UNSUPPORTED = 3, TOO_SMALL = 7, LOST = 15, OTHER_VERSION = 25 };
enum { CROWD = 100, FIRST_IMPOSSIBLE_PID = 5000000 };

typedef struct {
    uint32_t pid;
    uint64_t bytes;
    uint32_t instances[2];
} User;

typedef struct {
    uint32_t pid;
    uint64_t time;
    uint32_t kernels, memory, encoder, decoder;
} Sample;

static char devices[2];
#define BUSY ((void *)devices)

static int setting(const char *name)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

static int give(const void *device, unsigned *place, unsigned value)
{
    *place = value;
    return device == BUSY ? OK : UNSUPPORTED;
}

// NOLINTBEGIN(readability-identifier-naming)
int nvmlInit_v2(void)
{
    return setting("MOCK_NVML_INIT");
}

int nvmlShutdown(void)
{
    return OK;
}

const char *nvmlErrorString(int result)
{
    return result == UNSUPPORTED ? "Not Supported" : result == LOST ? "GPU is lost" : "Driver/library version mismatch";
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    return give(BUSY, count, 3);
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device)
{
    *device = devices + index;
    return index < 2 ? OK : LOST;
}

int nvmlDeviceGetName(void *device, char *name, unsigned size)
{
    snprintf(name, size, "Mock %s", device == BUSY ? "busy" : "divided");
    return OK;
}

int nvmlDeviceGetUtilizationRates(void *device, unsigned *kernels_and_memory)
{
    kernels_and_memory[1] = 41;
    return give(device, kernels_and_memory, 87);
}

int nvmlDeviceGetEncoderUtilization(void *device, unsigned *percent, unsigned *period)
{
    *period = 1000;
    return give(device, percent, 5);
}

int nvmlDeviceGetDecoderUtilization(void *device, unsigned *percent, unsigned *period)
{
    *period = 1000;
    return give(device, percent, 6);
}

int nvmlDeviceGetClockInfo(void *device, int clock, unsigned *mhz)
{
    return clock == 1 ? give(device, mhz, 1755) : INVALID;
}

int nvmlDeviceGetPowerUsage(void *device, unsigned *milliwatts)
{
    return give(device, milliwatts, 312000);
}

int nvmlDeviceGetMemoryInfo_v2(void *device, uint64_t *version_total_reserved_free_used)
{
    uint64_t *memory = version_total_reserved_free_used;
    if (*(uint32_t *)memory != 0x02000028)
        return OTHER_VERSION;
    memory[1] = UINT64_C(8192) << 20;
    memory[2] = UINT64_C(92) << 20;
    memory[3] = UINT64_C(3000) << 20;
    memory[4] = UINT64_C(5100) << 20;
    return device == BUSY ? OK : UNSUPPORTED;
}

int nvmlDeviceGetComputeRunningProcesses_v2(void *device, unsigned *count, User *users)
{
    unsigned room = *count;
    *count = device == BUSY ? 1 : CROWD;
    for (unsigned i = 0; room >= *count && i < *count; i++)
        users[i] = device == BUSY ? (User){setting("MOCK_NVML_PID"), UINT64_C(5000) << 20, {0}}
                                  : (User){FIRST_IMPOSSIBLE_PID + i, UINT64_MAX, {0}};
    return room >= *count ? OK : TOO_SMALL;
}

int nvmlDeviceGetGraphicsRunningProcesses_v2(void *device, unsigned *count, User *users)
{
    return device == BUSY ? nvmlDeviceGetComputeRunningProcesses_v2(device, count, users) : UNSUPPORTED;
}

int nvmlDeviceGetProcessUtilization(void *device, Sample *samples, unsigned *count, uint64_t after)
{
    if (device != BUSY || *count < 2)
        return device != BUSY ? UNSUPPORTED : TOO_SMALL;
    samples[0] = (Sample){setting("MOCK_NVML_PID"), after + 2, 80, 99, 5, 6};
    samples[1] = (Sample){setting("MOCK_NVML_PID"), after + 1, 10, 99, 5, 6};
    return give(device, count, 2);
}
// NOLINTEND(readability-identifier-naming)
