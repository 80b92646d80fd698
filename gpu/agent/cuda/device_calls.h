/* The functions through which a kernel starts work on the device. For the agent too, so it uses libc alone. */
#pragma once
#include <stdbool.h>
#include <string.h>

#define DEVICE_CALL_LAUNCH "LaunchDevice" /* Part of several functions' names. */
#define DEVICE_CALL_GRAPH "cudaGraph"     /* The prefix of the next two names. */
#define DEVICE_CALL_GRAPH_LAUNCH DEVICE_CALL_GRAPH "Launch"
#define DEVICE_CALL_CONDITION DEVICE_CALL_GRAPH "SetConditional"

/* Whether the cubin holds any of the names above, as few cubins do. */
static inline bool device_calls_may_be_in(const void *cubin, size_t size)
{
    return cubin && (memmem(cubin, size, DEVICE_CALL_LAUNCH, strlen(DEVICE_CALL_LAUNCH)) ||
                     memmem(cubin, size, DEVICE_CALL_GRAPH, strlen(DEVICE_CALL_GRAPH)));
}
