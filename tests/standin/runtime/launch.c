/* Kernel launches, and the calls that nvcc makes for <<<...>>>. */
#include "call.h"
#include "registry.h"

/* A launch's arguments are evaluated after its shape is pushed, and may launch in turn. */
enum { MAX_NESTED_LAUNCHES = 16 };

typedef cudaLaunchKernel_v7000_params Launch;

static _Thread_local Launch pushed[MAX_NESTED_LAUNCHES];
static _Thread_local size_t pushed_count;

__attribute__((noinline)) static int kernel_launch(RegisteredKernel *kernel, const Launch *launch)
{
    CUkernel handle;
    int result = runtime_open_kernel(kernel, &handle);
    if (result != cudaSuccess)
        return result;
    dim3 grid = launch->gridDim, block = launch->blockDim;
    return runtime_driver.cuLaunchKernel((CUfunction)handle, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                         launch->sharedMem, launch->stream, launch->args, NULL);
}

static int kernel_describe(RegisteredKernel *kernel, struct cudaFuncAttributes *attributes)
{
    CUkernel handle;
    CUfunction function;
    int result = runtime_open_kernel(kernel, &handle);
    if (result == cudaSuccess)
        result = runtime_driver.cuKernelGetFunction(&function, handle);
    if (result == cudaSuccess)
        *attributes = (struct cudaFuncAttributes){.sharedSizeBytes = function->shared_bytes,
                                                  .maxThreadsPerBlock = MAX_BLOCK_THREADS,
                                                  .numRegs = function->registers};
    return result;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream)
{
    if (pushed_count == MAX_NESTED_LAUNCHES)
        return cudaErrorInvalidConfiguration;
    pushed[pushed_count++] = (Launch){.gridDim = grid, .blockDim = block, .sharedMem = shared_bytes, .stream = stream};
    return cudaSuccess;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, cudaStream_t *stream)
{
    if (pushed_count == 0)
        return cudaErrorMissingConfiguration;
    const Launch *launch = &pushed[--pushed_count];
    *grid = launch->gridDim;
    *block = launch->blockDim;
    *shared_bytes = launch->sharedMem;
    *stream = launch->stream;
    return cudaSuccess;
}

cudaError_t __cudaGetKernel(cudaKernel_t *handle, const void *host_function)
{
    RUNTIME_ENTER_WITH(__cudaGetKernel, v13000, NEEDS_DRIVER, NULL, NULL);
    *handle = (cudaKernel_t)runtime_find_kernel(host_function);
    return RUNTIME_LEAVE(*handle ? cudaSuccess : cudaErrorInvalidDeviceFunction);
}

cudaError_t __cudaLaunchKernel(cudaKernel_t handle, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                               cudaStream_t stream)
{
    RegisteredKernel *kernel = (RegisteredKernel *)handle;
    Launch launch = {handle, grid, block, arguments, shared_bytes, stream};
    RUNTIME_ENTER_WITH(__cudaLaunchKernel, v13000, NEEDS_CONTEXT, runtime_kernel_name(kernel), &launch);
    return RUNTIME_LEAVE(kernel_launch(kernel, &launch));
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attr, const void *func)
{
    RUNTIME_ENTER(cudaFuncGetAttributes, v3020, attr, func);
    return RUNTIME_LEAVE(kernel_describe(runtime_find_kernel(func), attr));
}
