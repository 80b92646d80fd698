/* The program's command queues. The layer turns profiling on in each, and hides that from the program. Thread-safe. */
#pragma once
#include <stdatomic.h>

#include "gpu/agent/opencl/devices.h"

enum { MAX_QUEUE_PROPERTIES = 33 };

typedef struct Command Command;

/* Kept, since events outlive their queue, until another queue gets its address. */
typedef struct Queue {
    struct Queue *next;
    cl_command_queue handle;
    cl_device_id device_handle; /* May be a part of `device`. */
    Device *device;
    uint32_t stream;
    atomic_uint references; /* The program's. */
    atomic_bool in_order, profiles, hides_profiling;
    cl_queue_properties asked[MAX_QUEUE_PROPERTIES];
    size_t asked_count;

    /* For whoever is collecting commands: */
    struct Queue *next_busy;
    Command *oldest, *newest;
    uint64_t last_end_ns, last_device_end_ns;
} Queue;

/* NULL if the layer is not recording or `handle` is no queue. */
Queue *queue_of(cl_command_queue handle);
