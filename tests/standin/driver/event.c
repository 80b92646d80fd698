/* Events: points on a stream's timeline. */
#include "../common/allocator.h"
#include "call.h"
#include "stream.h"

/* An idle stream reaches an event this late. The launch that follows is then queued in time even on a busy host, so
 * the time between two events is that of the work between them. */
enum { EVENT_IDLE_DELAY_NS = 500000 };

struct CUevent_st {
    _Atomic uint64_t time_ns; /* 0 until recorded */
};

static CUresult event_record(CUevent event, CUstream stream)
{
    if (!event || !stream)
        return CUDA_ERROR_INVALID_HANDLE;
    if (stream->capture)
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    RELAXED_STORE(&event->time_ns, stream_reserve(stream, 0, EVENT_IDLE_DELAY_NS));
    return CUDA_SUCCESS;
}

static CUresult event_synchronize(CUevent event)
{
    if (!event)
        return CUDA_ERROR_INVALID_HANDLE;
    timeline_wait(RELAXED_LOAD(&event->time_ns));
    return CUDA_SUCCESS;
}

static CUresult event_measure(CUevent start, CUevent end, float *milliseconds)
{
    uint64_t start_ns = start ? RELAXED_LOAD(&start->time_ns) : 0, end_ns = end ? RELAXED_LOAD(&end->time_ns) : 0;
    if (!start_ns || !end_ns)
        return CUDA_ERROR_INVALID_HANDLE;
    if (clock_now_ns() < (start_ns > end_ns ? start_ns : end_ns))
        return CUDA_ERROR_NOT_READY;
    *milliseconds = (int64_t)(end_ns - start_ns) / 1e6;
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *phEvent, unsigned int Flags)
{
    DRIVER_ENTER(cuEventCreate, phEvent, Flags);
    return DRIVER_LEAVE_AFTER(*phEvent = memory_keep(sizeof(struct CUevent_st)));
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream)
{
    DRIVER_ENTER(cuEventRecord, hEvent, hStream);
    return DRIVER_LEAVE(event_record(hEvent, stream_resolve(hStream)));
}

CUresult cuEventSynchronize(CUevent hEvent)
{
    DRIVER_ENTER(cuEventSynchronize, hEvent);
    return DRIVER_LEAVE(event_synchronize(hEvent));
}

CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd)
{
    DRIVER_ENTER(cuEventElapsedTime, pMilliseconds, hStart, hEnd);
    return DRIVER_LEAVE(event_measure(hStart, hEnd, pMilliseconds));
}
