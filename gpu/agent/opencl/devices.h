/* The devices that the program has queues on. Thread-safe. */
#pragma once
#include "gpu/agent/device_clock.h"
#include "gpu/agent/opencl/layer.h"

typedef struct Device {
    struct Device *next;
    cl_device_id handle;
    uint32_t number;
    bool shares_host_memory;
    DeviceClock clock; /* For whoever is collecting commands. */
} Device;

bool device_is_cpu(cl_device_id handle);

/* Describes the device to gpprof if it is new. A sub-device counts as the whole. NULL if memory is short. */
Device *device_of(cl_device_id handle);
