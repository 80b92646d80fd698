/* The calls that make memory objects, and may fill them from the host. */
#include "gpu/agent/agent.h"
#include "gpu/agent/opencl/commands.h"
#include "gpu/agent/opencl/status.h"

enum { MAX_CONTEXT_DEVICES = 256 };

/* A driver copies the bytes within the call, and may move them to a device at any time after. They are counted for the
 * context's first device. */
static cl_mem note_upload(Call *call, cl_context context, cl_mem_flags flags, cl_mem object)
{
    cl_device_id devices[MAX_CONTEXT_DEVICES];
    size_t bytes = 0;
    if (!object || !(flags & CL_MEM_COPY_HOST_PTR) || !status_is_recording() ||
        DRIVER(clGetContextInfo, context, CL_CONTEXT_DEVICES, sizeof devices, devices, NULL) != CL_SUCCESS)
        return object;
    DRIVER(clGetMemObjectInfo, object, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    const Device *device = device_of(devices[0]);
    if (device)
        commands_add_untimed(call, device,
                             (OperationRecord){.kind = OPERATION_COPY,
                                               .name = agent_text("memcpy HtoD at creation"),
                                               .bytes = bytes,
                                               .to_memory = MEMORY_DEVICE});
    return object;
}

#define CREATION(name, ...)                                                                                            \
    TIMED_CALL(name);                                                                                                  \
    return note_upload(&call, context, flags, DRIVER(name, context, __VA_ARGS__, host, error))

INTERCEPT(cl_mem, clCreateBuffer, cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *error)
{
    CREATION(clCreateBuffer, flags, size);
}

INTERCEPT(cl_mem, clCreateBufferWithProperties, cl_context context, const cl_mem_properties *properties,
          cl_mem_flags flags, size_t size, void *host, cl_int *error)
{
    CREATION(clCreateBufferWithProperties, properties, flags, size);
}

INTERCEPT(cl_mem, clCreateImage, cl_context context, cl_mem_flags flags, const cl_image_format *format,
          const cl_image_desc *shape, void *host, cl_int *error)
{
    CREATION(clCreateImage, flags, format, shape);
}

INTERCEPT(cl_mem, clCreateImageWithProperties, cl_context context, const cl_mem_properties *properties,
          cl_mem_flags flags, const cl_image_format *format, const cl_image_desc *shape, void *host, cl_int *error)
{
    CREATION(clCreateImageWithProperties, properties, flags, format, shape);
}

INTERCEPT(cl_mem, clCreateImage2D, cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width,
          size_t height, size_t row, void *host, cl_int *error)
{
    CREATION(clCreateImage2D, flags, format, width, height, row);
}

INTERCEPT(cl_mem, clCreateImage3D, cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width,
          size_t height, size_t depth, size_t row, size_t slice, void *host, cl_int *error)
{
    CREATION(clCreateImage3D, flags, format, width, height, depth, row, slice);
}
