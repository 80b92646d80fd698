/* Words for the errors that the stand-in can return. */
#include "call.h"

typedef struct {
    cudaError_t error;
    const char *description;
} ErrorText;

static const ErrorText TEXTS[] = {
    {cudaSuccess, "no error"},
    {cudaErrorInvalidValue, "an argument is out of range"},
    {cudaErrorMemoryAllocation, "not enough memory"},
    {cudaErrorInitializationError, "CUDA cannot be used in this process"},
    {cudaErrorInvalidMemcpyDirection, "the stand-in copies only between host and device"},
    {cudaErrorInsufficientDriver, "the stand-in driver is not on the library path"},
    {cudaErrorInvalidDeviceFunction, "no such kernel"},
    {cudaErrorInvalidDevice, "no such device"},
    {cudaErrorDeviceUninitialized, "no live context"},
    {cudaErrorNoKernelImageForDevice, "the code holds no plain cubin"},
    {cudaErrorInvalidResourceHandle, "a handle is not valid"},
    {cudaErrorIllegalState, "the stream is in the wrong state"},
    {cudaErrorSymbolNotFound, "no such symbol"},
    {cudaErrorNotReady, "the work is not done yet"},
    {cudaErrorStreamCaptureUnsupported, "this cannot be done in a capture"},
    {cudaErrorUnknown, "an error that the stand-in does not know"},
};

const char *cudaGetErrorString(cudaError_t error)
{
    size_t i = 0;
    while (i < COUNT_OF(TEXTS) - 1 && TEXTS[i].error != error)
        i++;
    return TEXTS[i].description;
}
