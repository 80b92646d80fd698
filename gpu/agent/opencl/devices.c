#include "gpu/agent/opencl/devices.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/agent/agent.h"

enum { MAX_NAME = 1024, MAX_PLATFORM_DEVICES = 256, MAX_PARTITIONINGS = 16 };

static _Atomic(Device *) devices;
static atomic_uint device_count;

/* Leaves `value` as it is if the driver has no answer. */
#define ASK(device, question, value) DRIVER(clGetDeviceInfo, device, question, sizeof(value), &(value), NULL)

bool device_is_cpu(cl_device_id handle)
{
    cl_device_type type = 0;
    ASK(handle, CL_DEVICE_TYPE, type);
    return type & CL_DEVICE_TYPE_CPU;
}

static cl_device_id whole_device(cl_device_id device)
{
    for (int i = 0; i < MAX_PARTITIONINGS; i++) {
        cl_device_id parent = NULL;
        DRIVER(clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id), &parent, NULL);
        device = parent ? parent : device;
    }
    return device;
}

/* Gives an id that is the same in every process. Identical devices with no UUID differ by place in their platform. */
static void identify(cl_device_id device, const char *name, uint8_t uuid[16])
{
    struct {
        char platform[MAX_NAME];
        uint8_t uuid[CL_UUID_SIZE_KHR];
        cl_uint place;
    } identity = {0};
    cl_platform_id platform = NULL;
    DRIVER(clGetDeviceInfo, device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    DRIVER(clGetPlatformInfo, platform, CL_PLATFORM_NAME, sizeof identity.platform, identity.platform, NULL);
    if (ASK(device, CL_DEVICE_UUID_KHR, identity.uuid) != CL_SUCCESS) {
        cl_device_id all[MAX_PLATFORM_DEVICES] = {0};
        DRIVER(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, MAX_PLATFORM_DEVICES, all, NULL);
        while (identity.place < MAX_PLATFORM_DEVICES && all[identity.place] != device)
            identity.place++;
    }
    uint64_t halves[] = {agent_hash(0, &identity, sizeof identity), agent_hash(0, name, strlen(name))};
    memcpy(uuid, halves, sizeof halves);
}

static void describe(Device *device)
{
    char name[MAX_NAME] = "OpenCL device";
    cl_bool unified = CL_FALSE;
    cl_ulong local_bytes = 0;
    DeviceRecord record = {.device = device->number};
    ASK(device->handle, CL_DEVICE_NAME, name);
    ASK(device->handle, CL_DEVICE_HOST_UNIFIED_MEMORY, unified);
    ASK(device->handle, CL_DEVICE_LOCAL_MEM_SIZE, local_bytes);
    ASK(device->handle, CL_DEVICE_GLOBAL_MEM_SIZE, record.memory_bytes);
    ASK(device->handle, CL_DEVICE_MAX_COMPUTE_UNITS, record.processors);
    ASK(device->handle, CL_DEVICE_MAX_CLOCK_FREQUENCY, record.clock_khz);
    record.clock_khz *= 1000;
    record.shared_bytes = local_bytes;
    record.name = agent_text(name);
    identify(device->handle, name, record.uuid);

    DeviceKindRecord kind = {agent_text("OpenCL"), device->number, device_is_cpu(device->handle)};
    device->shares_host_memory = unified || kind.is_cpu;
    AGENT_SEND(RECORD_DEVICE_KIND, kind);
    AGENT_SEND(RECORD_DEVICE, record);
}

/* No lock: two threads at once only describe the same device under two numbers. */
Device *device_of(cl_device_id handle)
{
    handle = whole_device(handle);
    for (Device *device = devices; device; device = device->next)
        if (device->handle == handle)
            return device;
    Device *device = malloc(sizeof *device);
    if (!device)
        return NULL;
    *device = (Device){.next = devices, .handle = handle, .number = device_count++};
    describe(device);
    while (!atomic_compare_exchange_weak(&devices, &device->next, device))
        continue;
    return device;
}
