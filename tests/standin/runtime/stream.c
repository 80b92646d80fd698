/* Streams, events and graphs, whose handles are the driver's own. */
#include "call.h"

cudaError_t cudaStreamCreate(cudaStream_t *pStream)
{
    RUNTIME_ENTER(cudaStreamCreate, v3020, pStream);
    return RUNTIME_LEAVE(runtime_driver.cuStreamCreate(pStream, 0));
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned int flags)
{
    RUNTIME_ENTER(cudaStreamCreateWithFlags, v5000, pStream, flags);
    return RUNTIME_LEAVE(runtime_driver.cuStreamCreate(pStream, flags));
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    RUNTIME_ENTER(cudaStreamQuery, v3020, stream);
    return RUNTIME_LEAVE(runtime_driver.cuStreamQuery(stream));
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    RUNTIME_ENTER(cudaStreamSynchronize, v3020, stream);
    return RUNTIME_LEAVE(runtime_driver.cuStreamSynchronize(stream));
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    RUNTIME_ENTER(cudaEventCreate, v3020, event);
    return RUNTIME_LEAVE(runtime_driver.cuEventCreate(event, 0));
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    RUNTIME_ENTER(cudaEventRecord, v3020, event, stream);
    return RUNTIME_LEAVE(runtime_driver.cuEventRecord(event, stream));
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    RUNTIME_ENTER(cudaEventSynchronize, v3020, event);
    return RUNTIME_LEAVE(runtime_driver.cuEventSynchronize(event));
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end)
{
    RUNTIME_ENTER(cudaEventElapsedTime, v12080, ms, start, end);
    return RUNTIME_LEAVE(runtime_driver.cuEventElapsedTime(ms, start, end));
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    RUNTIME_ENTER(cudaStreamBeginCapture, v10000, stream, mode);
    return RUNTIME_LEAVE(runtime_driver.cuStreamBeginCapture(stream, (CUstreamCaptureMode)mode));
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph)
{
    RUNTIME_ENTER(cudaStreamEndCapture, v10000, stream, pGraph);
    return RUNTIME_LEAVE(runtime_driver.cuStreamEndCapture(stream, pGraph));
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *pGraphExec, cudaGraph_t graph, unsigned long long flags)
{
    RUNTIME_ENTER(cudaGraphInstantiate, v12000, pGraphExec, graph, flags);
    return RUNTIME_LEAVE(runtime_driver.cuGraphInstantiateWithFlags(pGraphExec, graph, flags));
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream)
{
    RUNTIME_ENTER(cudaGraphLaunch, v10000, graphExec, stream);
    return RUNTIME_LEAVE(runtime_driver.cuGraphLaunch(graphExec, stream));
}
