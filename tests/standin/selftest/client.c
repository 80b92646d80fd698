#include "client.h"

#include <cupti_pcsampling.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_ulong driver_launches, nested_launches, high_ids;
static CUpti_GetCubinCrcParams stale_cubin;

bool mistake_is(const char *name)
{
    const char *mistake = getenv("MISTAKE");
    return mistake && strcmp(mistake, name) == 0;
}

bool client_check(const char *function, CUptiResult result)
{
    if (result != CUPTI_SUCCESS)
        printf("%s gave %d\n", function, result);
    return result == CUPTI_SUCCESS;
}

static void on_resource(CUpti_CallbackId id, const CUpti_ResourceData *data)
{
    if (!data)
        return;
    const CUpti_ModuleResourceData *module = data->resourceDescriptor;
    if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED)
        sampling_begin(data->context);
    if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING && !mistake_is("no-drain-on-unload"))
        sampling_drain();
    if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED && mistake_is("flush-in-module-callback"))
        cuptiActivityFlushAll(0);
    if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED && mistake_is("flush-in-context-callback"))
        cuptiActivityFlushAll(0);
    if (id == CUPTI_CBID_RESOURCE_STREAM_CREATED && mistake_is("flush-in-stream-callback"))
        cuptiActivityFlushAll(0);
    if (module && mistake_is("keep-cubin-pointer"))
        stale_cubin = (CUpti_GetCubinCrcParams){CUpti_GetCubinCrcParamsSize, module->cubinSize, module->pCubin, 0};
}

static void on_call(CUpti_CallbackDomain domain, const CUpti_CallbackData *call)
{
    static _Thread_local uint32_t runtime_id;
    bool is_entry = call->callbackSite == CUPTI_API_ENTER;
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API) {
        runtime_id = is_entry ? call->correlationId : 0;
        high_ids += call->correlationId > INT32_MAX;
    } else if (is_entry) {
        driver_launches++;
        nested_launches += call->correlationId == runtime_id;
    }
    CUcontext context;
    if (mistake_is("cuda-in-callback"))
        cuCtxGetCurrent(&context);
}

static void on_callback(void *user_data, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    (void)user_data;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE)
        on_resource(id, data);
    else if (domain == CUPTI_CB_DOMAIN_STATE)
        printf("state %u gave %d\n", id, ((const CUpti_StateData *)data)->notification.result);
    else
        on_call(domain, data);
}

static void flush_in_child(void)
{
    int status = 0;
    pid_t child = fork();
    if (child == 0)
        _exit(cuptiActivityFlushAll(0));
    if (waitpid(child, &status, 0) == child && WIFSIGNALED(status))
        abort();
}

static void client_end(void)
{
    if (mistake_is("call-in-child"))
        flush_in_child();
    if (stale_cubin.cubin)
        cuptiGetCubinCrc(&stale_cubin);
    sampling_end();
    tracing_end();
    printf("driver launches %lu, under the runtime %lu, high ids %lu\n", driver_launches, nested_launches, high_ids);
}

__attribute__((constructor)) static void client_load(void)
{
    CUpti_SubscriberHandle subscriber;
    if (mistake_is("subscribe-in-constructor"))
        cuptiSubscribe(&subscriber, on_callback, NULL);
}

int InitializeInjection(void)
{
    CUpti_SubscriberHandle subscriber;
    int count;
    if (mistake_is("cuda-in-injection"))
        cuDeviceGetCount(&count);
    if (!SUCCEEDS(cuptiSubscribe, &subscriber, on_callback, NULL))
        return 1;
    cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_STATE);
    cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE);
    cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API);
    cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel);
    cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx);
    tracing_begin();
    atexit(client_end);
    return 1;
}
