#include "profile/gpu_api.h"

#include <glib.h>

const char *const GPU_API_NAMES[GPU_APIS] = {[API_CUDA] = "CUDA", [API_OPENCL] = "OpenCL"};

GpuApi gpu_api_named(const char *name)
{
    for (GpuApi api = 0; api < GPU_APIS; api++)
        if (g_strcmp0(name, GPU_API_NAMES[api]) == 0)
            return api;
    return API_CUDA;
}
