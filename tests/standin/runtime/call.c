#include "call.h"

#include <dlfcn.h>
#include <pthread.h>

#include "device.h"

#define STRING_OF(name) #name
#define DRIVER_LOOK_UP(function) runtime_driver.function = dlsym(library, STRING_OF(function));

Driver runtime_driver;
static _Thread_local cudaError_t last_error;

static void driver_open(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return;
    runtime_driver.link = dlsym(library, "standin_driver_link");
    DRIVER_FUNCTIONS(DRIVER_LOOK_UP)
}

void runtime_enter(ApiCall *call, CallNeeds needs)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, driver_open);
    if (!runtime_driver.link) {
        call->result = cudaErrorInsufficientDriver;
        return;
    }
    runtime_driver.cuInit(0);
    runtime_driver.link->call_enter(call);
    if (call->result == cudaSuccess && needs == NEEDS_CONTEXT)
        call->result = runtime_bind_context();
}

cudaError_t runtime_leave(ApiCall *call, int result)
{
    if (result != cudaSuccess && result != cudaErrorNotReady)
        last_error = result;
    return runtime_driver.link ? runtime_driver.link->call_leave(call, result) : result;
}

cudaError_t cudaGetLastError(void)
{
    RUNTIME_ENTER_WITH(cudaGetLastError, v3020, NEEDS_DRIVER, NULL, NULL);
    cudaError_t result = RUNTIME_LEAVE(last_error);
    last_error = cudaSuccess;
    return result;
}
