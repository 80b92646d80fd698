/* The program's command queues. The layer turns profiling on in each, and hides that from the program. Thread-safe. */
#pragma once
#include <stdatomic.h>

#include "gpu/agent/opencl/collector.h"
#include "gpu/agent/opencl/devices.h"

enum { MAX_QUEUE_PROPERTIES = 33 };

/* Kept, since events outlive their queue, until another queue gets its address. */
typedef struct Queue {
    struct Queue *next;
    cl_command_queue handle;
    cl_device_id device_handle; /* May be a part of `device`. */
    Device *device;
    uint32_t stream;
    atomic_uint references; /* The program's own references. */
    atomic_bool in_order, profiles, hides_profiling;
    cl_queue_properties asked[MAX_QUEUE_PROPERTIES];
    size_t asked_count;
    CommandList in_flight;
} Queue;

/* NULL if the layer is not recording or `handle` is no queue. */
Queue *queue_of(cl_command_queue handle);
