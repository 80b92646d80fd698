#include "device.h"

#include <cuda_profiler_api.h>

#include "call.h"

static _Thread_local int selected_device;

static CUresult device_select(int device)
{
    CUcontext context;
    CUresult result = runtime_driver.cuDevicePrimaryCtxRetain(&context, device);
    if (result != CUDA_SUCCESS)
        return result;
    selected_device = device;
    return runtime_driver.cuCtxSetCurrent(context);
}

CUresult runtime_bind_context(void)
{
    return runtime_driver.link->context_current() ? CUDA_SUCCESS : device_select(selected_device);
}

static CUresult device_describe(int device, struct cudaDeviceProp *properties)
{
    *properties = (struct cudaDeviceProp){.totalGlobalMem = DEVICE_MEMORY_BYTES,
                                          .warpSize = WARP_THREADS,
                                          .maxThreadsPerBlock = MAX_BLOCK_THREADS,
                                          .multiProcessorCount = DEVICE_SMS,
                                          .major = DEVICE_MAJOR,
                                          .minor = DEVICE_MINOR};
    return runtime_driver.cuDeviceGetName(properties->name, sizeof properties->name, device);
}

cudaError_t cudaGetDeviceCount(int *count)
{
    RUNTIME_ENTER_WITH(cudaGetDeviceCount, v3020, NEEDS_DRIVER, NULL, &(cudaGetDeviceCount_v3020_params){count});
    return RUNTIME_LEAVE(runtime_driver.cuDeviceGetCount(count));
}

cudaError_t cudaSetDevice(int device)
{
    RUNTIME_ENTER_WITH(cudaSetDevice, v3020, NEEDS_DRIVER, NULL, &(cudaSetDevice_v3020_params){device});
    return RUNTIME_LEAVE(device_select(device));
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device)
{
    cudaGetDeviceProperties_v12000_params parameters = {prop, device};
    RUNTIME_ENTER_WITH(cudaGetDeviceProperties, v12000, NEEDS_DRIVER, NULL, &parameters);
    return RUNTIME_LEAVE(device_describe(device, prop));
}

cudaError_t cudaDeviceSynchronize(void)
{
    RUNTIME_ENTER_WITH(cudaDeviceSynchronize, v3020, NEEDS_CONTEXT, NULL, NULL);
    return RUNTIME_LEAVE(runtime_driver.cuCtxSynchronize());
}

cudaError_t cudaDeviceReset(void)
{
    RUNTIME_ENTER_WITH(cudaDeviceReset, v3020, NEEDS_DRIVER, NULL, NULL);
    return RUNTIME_LEAVE(runtime_driver.cuDevicePrimaryCtxReset(selected_device));
}

cudaError_t cudaProfilerStart(void)
{
    RUNTIME_ENTER_WITH(cudaProfilerStart, v4000, NEEDS_CONTEXT, NULL, NULL);
    return RUNTIME_LEAVE(cudaSuccess);
}

cudaError_t cudaProfilerStop(void)
{
    RUNTIME_ENTER_WITH(cudaProfilerStop, v4000, NEEDS_CONTEXT, NULL, NULL);
    return RUNTIME_LEAVE(cudaSuccess);
}
