/* Blocking copies between host and device, and memsets. */
#include "allocation.h"
#include "call.h"
#include "stream.h"
#include "submit.h"

static bool range_is_valid(const Allocation *allocation, CUdeviceptr start, size_t bytes, bool must_be_allocated)
{
    if (!allocation->context)
        return start && !must_be_allocated;
    return bytes <= (uintptr_t)allocation->start + allocation->size - start;
}

static CUresult transfer_submit(Operation *operation, CUstream handle, bool waits)
{
    CUstream stream = stream_resolve(handle);
    if (!stream)
        return CUDA_ERROR_INVALID_CONTEXT;
    submission_begin();
    operation_submit(operation, stream);
    submission_end();
    if (waits)
        timeline_wait(operation->end_ns);
    return CUDA_SUCCESS;
}

static CUresult copy_submit(CUdeviceptr target, CUdeviceptr source, size_t bytes, CUpti_ActivityMemcpyKind direction)
{
    if (bytes == 0)
        return CUDA_SUCCESS;
    Allocation to = allocation_find((void *)target), from = allocation_find((void *)source);
    bool is_upload = direction == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD;
    if (!range_is_valid(&to, target, bytes, is_upload) || !range_is_valid(&from, source, bytes, !is_upload))
        return CUDA_ERROR_INVALID_VALUE;
    Operation operation = {.kind = OPERATION_COPY,
                           .transfer = {.target = (void *)target,
                                        .source = (void *)source,
                                        .bytes = bytes,
                                        .direction = direction,
                                        .source_kind = from.kind,
                                        .target_kind = to.kind}};
    return transfer_submit(&operation, NULL, true);
}

static CUresult memset_submit(CUdeviceptr target, uint8_t value, size_t bytes, CUstream stream, bool is_async)
{
    if (bytes == 0)
        return CUDA_SUCCESS;
    Allocation to = allocation_find((void *)target);
    if (!range_is_valid(&to, target, bytes, true))
        return CUDA_ERROR_INVALID_VALUE;
    Operation operation = {
        .kind = OPERATION_MEMSET,
        .transfer = {
            .target = (void *)target, .bytes = bytes, .value = value, .is_async = is_async, .target_kind = to.kind}};
    return transfer_submit(&operation, stream, false);
}

CUresult cuMemcpyHtoD(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount)
{
    DRIVER_ENTER(cuMemcpyHtoD, dstDevice, srcHost, ByteCount);
    return DRIVER_LEAVE(copy_submit(dstDevice, (CUdeviceptr)srcHost, ByteCount, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD));
}

CUresult cuMemcpyDtoH(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount)
{
    DRIVER_ENTER(cuMemcpyDtoH, dstHost, srcDevice, ByteCount);
    return DRIVER_LEAVE(copy_submit((CUdeviceptr)dstHost, srcDevice, ByteCount, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH));
}

CUresult cuMemsetD8(CUdeviceptr dstDevice, unsigned char uc, size_t N)
{
    DRIVER_ENTER(cuMemsetD8, dstDevice, uc, N);
    return DRIVER_LEAVE(memset_submit(dstDevice, uc, N, NULL, false));
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream)
{
    DRIVER_ENTER(cuMemsetD8Async, dstDevice, uc, N, hStream);
    return DRIVER_LEAVE(memset_submit(dstDevice, uc, N, hStream, true));
}
