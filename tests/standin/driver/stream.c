#include "stream.h"

#include "../common/allocator.h"
#include "call.h"
#include "context.h"

enum { FIRST_STREAM_ID = 7, SPINS_PER_CLOCK_READ = 200 };

static _Atomic uint32_t streams_created;

static uint64_t time_later(uint64_t a_ns, uint64_t b_ns)
{
    return a_ns > b_ns ? a_ns : b_ns;
}

static void time_raise(_Atomic uint64_t *time_ns, uint64_t floor_ns)
{
    uint64_t old_ns = RELAXED_LOAD(time_ns);
    while (old_ns < floor_ns && !RELAXED_REPLACE(time_ns, &old_ns, floor_ns))
        continue;
}

void timeline_wait(uint64_t time_ns)
{
    /* The inner loop keeps most host samples in the driver, not in the clock. */
    while (clock_now_ns() < time_ns)
        for (volatile int spins = 0; spins < SPINS_PER_CLOCK_READ; spins++)
            continue;
}

CUstream stream_create(CUcontext context, bool is_blocking)
{
    CUstream stream = memory_keep(sizeof *stream);
    stream->id = FIRST_STREAM_ID + RELAXED_ADD(&streams_created, 1);
    stream->context = context;
    stream->is_blocking = is_blocking;
    return stream;
}

CUstream stream_resolve(CUstream handle)
{
    if (handle && handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD)
        return RELAXED_LOAD(&handle->context->destroyed) ? NULL : handle;
    CUcontext context = context_current();
    return context ? context->default_stream : NULL;
}

/* When the other streams that this one waits for fall idle. */
static uint64_t stream_others_end_ns(CUstream stream)
{
    CUcontext context = stream->context;
    if (stream == context->default_stream)
        return RELAXED_LOAD(&context->blocking_end_ns);
    return stream->is_blocking ? RELAXED_LOAD(&context->default_stream->end_ns) : 0;
}

static uint64_t stream_idle_ns(CUstream stream)
{
    uint64_t end_ns = RELAXED_LOAD(&stream->end_ns);
    return stream == stream->context->default_stream ? time_later(end_ns, stream_others_end_ns(stream)) : end_ns;
}

static void stream_hold_until(CUstream stream, uint64_t time_ns)
{
    time_raise(&stream->end_ns, time_ns);
    time_raise(&stream->context->end_ns, time_ns);
    if (stream->is_blocking)
        time_raise(&stream->context->blocking_end_ns, time_ns);
}

uint64_t stream_reserve(CUstream stream, uint64_t duration_ns, uint64_t idle_delay_ns)
{
    uint64_t now_ns = clock_now_ns(), end_ns = RELAXED_LOAD(&stream->end_ns), start_ns;
    do {
        start_ns = time_later(end_ns, stream_others_end_ns(stream));
        if (start_ns <= now_ns)
            start_ns = now_ns + idle_delay_ns;
    } while (!RELAXED_REPLACE(&stream->end_ns, &end_ns, start_ns + duration_ns));
    stream_hold_until(stream, start_ns + duration_ns);
    return start_ns;
}

static CUresult stream_open(unsigned flags, CUstream *stream)
{
    CUcontext context = context_current();
    if (!context)
        return CUDA_ERROR_INVALID_CONTEXT;
    *stream = stream_create(context, !(flags & CU_STREAM_NON_BLOCKING));
    observer_tell_resource(CUPTI_CBID_RESOURCE_STREAM_CREATED, context, *stream);
    return CUDA_SUCCESS;
}

static CUresult stream_query(CUstream stream)
{
    if (!stream)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (stream->capture)
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    return clock_now_ns() < stream_idle_ns(stream) ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

static CUresult stream_synchronize(CUstream stream)
{
    CUresult result = stream_query(stream);
    if (result != CUDA_ERROR_NOT_READY)
        return result;
    timeline_wait(stream_idle_ns(stream));
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *phStream, unsigned int Flags)
{
    DRIVER_ENTER(cuStreamCreate, phStream, Flags);
    return DRIVER_LEAVE(stream_open(Flags, phStream));
}

CUresult cuStreamQuery(CUstream hStream)
{
    DRIVER_ENTER(cuStreamQuery, hStream);
    return DRIVER_LEAVE(stream_query(stream_resolve(hStream)));
}

CUresult cuStreamSynchronize(CUstream hStream)
{
    DRIVER_ENTER(cuStreamSynchronize, hStream);
    return DRIVER_LEAVE(stream_synchronize(stream_resolve(hStream)));
}
