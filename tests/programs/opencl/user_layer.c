/* A layer of the user's, which prints whether each launch has an event. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdio.h>

static cl_icd_dispatch next, own;

static cl_int task(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event *list, cl_event *event)
{
    puts(event ? "a task with an event" : "a task with no event");
    return next.clEnqueueTask(queue, kernel, count, list, event);
}

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret)
{
    if (param_name != CL_LAYER_API_VERSION || (param_value && param_value_size < sizeof(cl_layer_api_version)))
        return CL_INVALID_VALUE;
    if (param_value)
        *(cl_layer_api_version *)param_value = CL_LAYER_API_VERSION_100;
    if (param_value_size_ret)
        *param_value_size_ret = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch, cl_uint *num_entries_ret,
                   const cl_icd_dispatch **layer_dispatch_ret)
{
    own = next = *target_dispatch;
    own.clEnqueueTask = task;
    *num_entries_ret = num_entries;
    *layer_dispatch_ret = &own;
    return CL_SUCCESS;
}
