/* Allocations, copies and memsets. */
#include "call.h"

__attribute__((noinline)) static int copy_now(void *target, const void *source, size_t bytes, enum cudaMemcpyKind kind)
{
    switch (kind) {
    case cudaMemcpyHostToDevice:
        return runtime_driver.cuMemcpyHtoD((CUdeviceptr)target, source, bytes);
    case cudaMemcpyDeviceToHost:
        return runtime_driver.cuMemcpyDtoH(target, (CUdeviceptr)source, bytes);
    default:
        return cudaErrorInvalidMemcpyDirection;
    }
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    RUNTIME_ENTER(cudaMalloc, v3020, devPtr, size);
    return RUNTIME_LEAVE(runtime_driver.cuMemAlloc((CUdeviceptr *)devPtr, size));
}

cudaError_t cudaMallocManaged(void **devPtr, size_t size, unsigned int flags)
{
    RUNTIME_ENTER(cudaMallocManaged, v6000, devPtr, size, flags);
    return RUNTIME_LEAVE(runtime_driver.cuMemAllocManaged((CUdeviceptr *)devPtr, size, flags));
}

cudaError_t cudaFree(void *devPtr)
{
    RUNTIME_ENTER(cudaFree, v3020, devPtr);
    return RUNTIME_LEAVE(runtime_driver.cuMemFree((CUdeviceptr)devPtr));
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    RUNTIME_ENTER(cudaMemGetInfo, v3020, free, total);
    return RUNTIME_LEAVE(runtime_driver.cuMemGetInfo(free, total));
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind)
{
    RUNTIME_ENTER(cudaMemcpy, v3020, dst, src, count, kind);
    return RUNTIME_LEAVE(copy_now(dst, src, count, kind));
}

cudaError_t cudaMemset(void *devPtr, int value, size_t count)
{
    RUNTIME_ENTER(cudaMemset, v3020, devPtr, value, count);
    return RUNTIME_LEAVE(runtime_driver.cuMemsetD8((CUdeviceptr)devPtr, value, count));
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
    RUNTIME_ENTER(cudaMemsetAsync, v3020, devPtr, value, count, stream);
    return RUNTIME_LEAVE(runtime_driver.cuMemsetD8Async((CUdeviceptr)devPtr, value, count, stream));
}
