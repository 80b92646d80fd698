#include "context.h"

#include <pthread.h>

#include "../common/allocator.h"
#include "allocation.h"
#include "call.h"
#include "init.h"
#include "module.h"
#include "stream.h"

static pthread_mutex_t primary_lock = PTHREAD_MUTEX_INITIALIZER;
static CUcontext primaries[MAX_DEVICES];
static _Atomic uint32_t contexts_created;
static _Thread_local CUcontext current;

CUcontext context_current(void)
{
    return current && !RELAXED_LOAD(&current->destroyed) ? current : NULL;
}

CUresult context_synchronize(CUcontext context)
{
    if (!context)
        return CUDA_ERROR_INVALID_CONTEXT;
    timeline_wait(RELAXED_LOAD(&context->end_ns));
    return CUDA_SUCCESS;
}

static CUcontext context_create(CUdevice device)
{
    CUcontext context = memory_keep(sizeof *context);
    context->id = RELAXED_ADD(&contexts_created, 1) + 1;
    context->device = device;
    context->default_stream = stream_create(context, true);
    observer_tell_resource(CUPTI_CBID_RESOURCE_CONTEXT_CREATED, context, NULL);
    return context;
}

static void context_destroy(CUcontext context)
{
    context_synchronize(context);
    observer_tell_resource(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, context, NULL);
    modules_unload(context, NULL);
    allocations_destroy(context);
    RELAXED_STORE(&context->destroyed, true);
}

static CUresult primary_retain(CUdevice device, CUcontext *context)
{
    if ((uint32_t)device >= device_count())
        return CUDA_ERROR_INVALID_DEVICE;
    pthread_mutex_lock(&primary_lock);
    if (!primaries[device])
        primaries[device] = context_create(device);
    *context = primaries[device];
    pthread_mutex_unlock(&primary_lock);
    return CUDA_SUCCESS;
}

static CUresult primary_reset(CUdevice device)
{
    if ((uint32_t)device >= device_count())
        return CUDA_ERROR_INVALID_DEVICE;
    pthread_mutex_lock(&primary_lock);
    if (primaries[device])
        context_destroy(primaries[device]);
    primaries[device] = NULL;
    pthread_mutex_unlock(&primary_lock);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    DRIVER_ENTER(cuDevicePrimaryCtxRetain, pctx, dev);
    return DRIVER_LEAVE(primary_retain(dev, pctx));
}

CUresult cuDevicePrimaryCtxReset(CUdevice dev)
{
    DRIVER_ENTER(cuDevicePrimaryCtxReset, dev);
    return DRIVER_LEAVE(primary_reset(dev));
}

CUresult cuCtxSetCurrent(CUcontext ctx)
{
    DRIVER_ENTER(cuCtxSetCurrent, ctx);
    return DRIVER_LEAVE_AFTER(current = ctx);
}

CUresult cuCtxGetCurrent(CUcontext *pctx)
{
    DRIVER_ENTER(cuCtxGetCurrent, pctx);
    return DRIVER_LEAVE_AFTER(*pctx = context_current());
}

CUresult cuCtxSynchronize(void)
{
    DRIVER_ENTER_WITH(cuCtxSynchronize, NULL, NULL);
    return DRIVER_LEAVE(context_synchronize(context_current()));
}
