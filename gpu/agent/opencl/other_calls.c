/* The calls that wait, that could show the layer's hold on events, or that lead around the layer. */
#include <string.h>

#include "gpu/agent/agent.h"
#include "gpu/agent/opencl/calls.h"
#include "gpu/agent/opencl/collector.h"
#include "gpu/agent/opencl/status.h"

INTERCEPT(cl_int, clFinish, cl_command_queue queue)
{
    TIMED_CALL(clFinish);
    call_begin_wait(&call);
    return DRIVER(clFinish, queue);
}

INTERCEPT(cl_int, clWaitForEvents, cl_uint count, const cl_event *events)
{
    TIMED_CALL(clWaitForEvents);
    call_begin_wait(&call);
    return driver_of(events && count ? events[0] : NULL)->clWaitForEvents(count, events);
}

INTERCEPT(cl_int, clReleaseContext, cl_context context)
{
    TIMED_CALL(clReleaseContext);
    collector_collect(COLLECT_OLDEST);
    return DRIVER(clReleaseContext, context);
}

INTERCEPT(cl_int, clGetContextInfo, cl_context context, cl_context_info question, size_t room, void *value,
          size_t *size)
{
    TIMED_CALL(clGetContextInfo);
    if (question == CL_CONTEXT_REFERENCE_COUNT)
        collector_collect(COLLECT_ALL);
    return DRIVER(clGetContextInfo, context, question, room, value, size);
}

INTERCEPT(cl_int, clGetMemObjectInfo, cl_mem object, cl_mem_info question, size_t room, void *value, size_t *size)
{
    TIMED_CALL(clGetMemObjectInfo);
    if (question == CL_MEM_REFERENCE_COUNT)
        collector_collect(COLLECT_ALL);
    return DRIVER(clGetMemObjectInfo, object, question, room, value, size);
}

/* An extension's functions go straight to the driver. */
static void *note_extension(const char *name, void *address)
{
    if (address && (strncmp(name, "clEnqueueCommandBuffer", strlen("clEnqueueCommandBuffer")) == 0 ||
                    strncmp(name, "clEnqueueMem", strlen("clEnqueueMem")) == 0))
        status_note_bypass();
    return address;
}

INTERCEPT(void *, clGetExtensionFunctionAddress, const char *name)
{
    TIMED_CALL(clGetExtensionFunctionAddress);
    return note_extension(name, driver_of(NULL)->clGetExtensionFunctionAddress(name));
}

INTERCEPT(void *, clGetExtensionFunctionAddressForPlatform, cl_platform_id platform, const char *name)
{
    TIMED_CALL(clGetExtensionFunctionAddressForPlatform);
    return note_extension(name, DRIVER(clGetExtensionFunctionAddressForPlatform, platform, name));
}
