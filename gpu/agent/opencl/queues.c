#include "gpu/agent/opencl/queues.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/agent/agent.h"
#include "gpu/agent/opencl/calls.h"
#include "gpu/agent/opencl/collector.h"
#include "gpu/agent/opencl/status.h"

enum { BUCKETS = 1021 };

static _Atomic(Queue *) buckets[BUCKETS];
static atomic_uint stream_count;
static atomic_bool any_hides_profiling;

static Queue *find(cl_command_queue handle)
{
    Queue *queue = buckets[(uintptr_t)handle % BUCKETS];
    while (queue && queue->handle != handle)
        queue = queue->next;
    return queue;
}

static Queue *find_or_add(cl_command_queue handle)
{
    Queue *queue = find(handle);
    if (queue || !(queue = calloc(1, sizeof *queue)))
        return queue;
    _Atomic(Queue *) *bucket = &buckets[(uintptr_t)handle % BUCKETS];
    queue->handle = handle;
    queue->next = *bucket;
    while (!atomic_compare_exchange_weak(bucket, &queue->next, queue))
        continue;
    return queue;
}

static Queue *adopt(cl_command_queue handle, bool hides_profiling)
{
    cl_device_id device_handle;
    cl_command_queue_properties properties;
    if (!handle || !status_is_recording() ||
        DRIVER(clGetCommandQueueInfo, handle, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device_handle, NULL) ||
        DRIVER(clGetCommandQueueInfo, handle, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL))
        return NULL;
    Device *device = device_of(device_handle);
    Queue *queue = device ? find_or_add(handle) : NULL;
    if (!queue)
        return NULL;
    queue->device_handle = device_handle;
    queue->device = device;
    queue->stream = ++stream_count;
    queue->in_order = !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    queue->profiles = properties & CL_QUEUE_PROFILING_ENABLE;
    queue->hides_profiling = hides_profiling;
    queue->asked_count = 0;
    queue->references = 1;
    if (hides_profiling)
        any_hides_profiling = true;
    return queue;
}

Queue *queue_of(cl_command_queue handle)
{
    if (!status_is_recording())
        return NULL;
    /* An extension's functions make queues behind the layer's back. */
    Queue *queue = find(handle);
    return queue && queue->references ? queue : adopt(handle, false);
}

INTERCEPT(cl_command_queue, clCreateCommandQueue, cl_context context, cl_device_id device,
          cl_command_queue_properties properties, cl_int *error)
{
    TIMED_CALL(clCreateCommandQueue);
    cl_command_queue handle = NULL;
    if (status_is_recording() && !(properties & CL_QUEUE_PROFILING_ENABLE))
        handle = DRIVER(clCreateCommandQueue, context, device, properties | CL_QUEUE_PROFILING_ENABLE, error);
    bool changed = handle;
    if (!changed)
        handle = DRIVER(clCreateCommandQueue, context, device, properties, error);
    adopt(handle, changed);
    return handle;
}

/* Returns false if the list is to be left as it is. `count` gets its length, with the final 0. */
static bool add_profiling(const cl_queue_properties *asked, cl_queue_properties *changed, size_t *count)
{
    size_t length = 0, flags = 0;
    for (; asked && asked[length]; length += 2) {
        if (length + 2 >= MAX_QUEUE_PROPERTIES)
            return false;
        memcpy(changed + length, asked + length, 2 * sizeof *asked);
        flags = asked[length] == CL_QUEUE_PROPERTIES ? length + 1 : flags;
    }
    *count = asked ? length + 1 : 0;
    if (!flags) {
        changed[length] = CL_QUEUE_PROPERTIES;
        flags = length + 1;
    }
    /* The host cannot enqueue on a device's own queue. */
    if (changed[flags] & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE))
        return false;
    changed[flags] |= CL_QUEUE_PROFILING_ENABLE;
    return true;
}

INTERCEPT(cl_command_queue, clCreateCommandQueueWithProperties, cl_context context, cl_device_id device,
          const cl_queue_properties *properties, cl_int *error)
{
    TIMED_CALL(clCreateCommandQueueWithProperties);
    cl_queue_properties with_profiling[MAX_QUEUE_PROPERTIES + 2] = {0};
    size_t count = 0;
    cl_command_queue handle = NULL;
    if (status_is_recording() && add_profiling(properties, with_profiling, &count))
        handle = DRIVER(clCreateCommandQueueWithProperties, context, device, with_profiling, error);
    bool changed = handle;
    if (!changed)
        handle = DRIVER(clCreateCommandQueueWithProperties, context, device, properties, error);
    Queue *queue = adopt(handle, changed);
    if (queue && changed && properties) {
        memcpy(queue->asked, properties, count * sizeof *properties);
        queue->asked_count = count;
    }
    return handle;
}

INTERCEPT(cl_int, clRetainCommandQueue, cl_command_queue handle)
{
    TIMED_CALL(clRetainCommandQueue);
    Queue *queue = find(handle);
    if (queue && queue->references)
        queue->references++;
    return DRIVER(clRetainCommandQueue, handle);
}

INTERCEPT(cl_int, clReleaseCommandQueue, cl_command_queue handle)
{
    TIMED_CALL(clReleaseCommandQueue);
    Queue *queue = find(handle);
    /* The layer's events would keep the queue alive. */
    if (queue && queue->references && --queue->references == 0)
        collector_collect(COLLECT_ALL);
    return DRIVER(clReleaseCommandQueue, handle);
}

INTERCEPT(cl_int, clGetCommandQueueInfo, cl_command_queue handle, cl_command_queue_info question, size_t room,
          void *value, size_t *size)
{
    TIMED_CALL(clGetCommandQueueInfo);
    const Queue *queue = find(handle);
    bool hides = queue && queue->hides_profiling;
    if (question == CL_QUEUE_REFERENCE_COUNT)
        collector_collect(COLLECT_ALL);
    if (hides && question == CL_QUEUE_PROPERTIES_ARRAY &&
        DRIVER(clGetCommandQueueInfo, handle, question, 0, NULL, &(size_t){0}) == CL_SUCCESS)
        return layer_answer(queue->asked, queue->asked_count * sizeof *queue->asked, room, value, size);
    cl_int result = DRIVER(clGetCommandQueueInfo, handle, question, room, value, size);
    if (hides && question == CL_QUEUE_PROPERTIES && result == CL_SUCCESS && value)
        *(cl_command_queue_properties *)value &= ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
    return result;
}

INTERCEPT(cl_int, clGetEventProfilingInfo, cl_event event, cl_profiling_info question, size_t room, void *value,
          size_t *size)
{
    TIMED_CALL(clGetEventProfilingInfo);
    cl_command_queue handle = NULL;
    if (any_hides_profiling && event)
        DRIVER(clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &handle, NULL);
    const Queue *queue = handle ? find(handle) : NULL;
    if (queue && queue->hides_profiling)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    return DRIVER(clGetEventProfilingInfo, event, question, room, value, size);
}
