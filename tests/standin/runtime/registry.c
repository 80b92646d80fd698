#include "registry.h"

#include <pthread.h>

#include "../common/allocator.h"
#include "call.h"

typedef struct {
    const void *code;
    CUlibrary library;
} FatBinary;

struct RegisteredKernel {
    const void *host_function;
    const char *name;
    FatBinary *binary;
    _Atomic(CUkernel) handle;
    RegisteredKernel *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* Newest first, since a library may be loaded where a closed one was. */
static _Atomic(RegisteredKernel *) kernels;

RegisteredKernel *runtime_find_kernel(const void *host_function)
{
    RegisteredKernel *kernel = kernels;
    while (kernel && kernel->host_function != host_function)
        kernel = kernel->next;
    return kernel;
}

const char *runtime_kernel_name(const RegisteredKernel *kernel)
{
    return kernel ? kernel->name : NULL;
}

int runtime_open_kernel(RegisteredKernel *kernel, CUkernel *handle)
{
    if (!kernel)
        return cudaErrorInvalidDeviceFunction;
    *handle = kernel->handle;
    if (*handle)
        return cudaSuccess;
    pthread_mutex_lock(&lock);
    FatBinary *binary = kernel->binary;
    CUresult result = CUDA_SUCCESS;
    if (!binary->library)
        result = runtime_driver.cuLibraryLoadData(&binary->library, binary->code, NULL, NULL, 0, NULL, NULL, 0);
    if (result == CUDA_SUCCESS)
        result = runtime_driver.cuLibraryGetKernel(handle, binary->library, kernel->name);
    kernel->handle = *handle;
    pthread_mutex_unlock(&lock);
    return result;
}

void **__cudaRegisterFatBinary(void *code)
{
    FatBinary *binary = memory_keep(sizeof *binary);
    binary->code = code;
    return (void **)binary;
}

void __cudaUnregisterFatBinary(void **handle)
{
    /* At exit other threads may still be launching, so only dlclose unloads. */
    const FatBinary *binary = (FatBinary *)handle;
    if (runtime_driver.link && !runtime_driver.link->process_is_exiting() && binary->library)
        runtime_driver.cuLibraryUnload(binary->library);
}

/* nvcc passes further arguments, which say nothing of use. */
void __cudaRegisterFunction(void **handle, const char *host_function, const char *device_function, const char *name)
{
    (void)device_function;
    RegisteredKernel *kernel = memory_keep(sizeof *kernel);
    kernel->host_function = host_function;
    kernel->name = memory_keep_string(name);
    kernel->binary = (FatBinary *)handle;
    kernel->next = kernels;
    while (!atomic_compare_exchange_weak(&kernels, &kernel->next, kernel))
        continue;
}

/* nvcc's start-up code calls these two as well. Loading is lazy, so they have no work. */
void __cudaRegisterFatBinaryEnd(void **handle)
{
    (void)handle;
}

char __cudaInitModule(void **handle)
{
    return handle != NULL;
}
