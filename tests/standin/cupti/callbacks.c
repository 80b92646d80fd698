#include "callbacks.h"

#include <stdlib.h>
#include <string.h>

#include "../common/allocator.h"
#include "../common/faults.h"
#include "session.h"

enum { STALE_BYTE = 0xdb };

struct CUpti_Subscriber_st {
    CUpti_CallbackFunc function;
    void *user_data;
    atomic_bool enabled[CUPTI_CB_DOMAIN_SIZE][CUPTI_DRIVER_TRACE_CBID_SIZE];
};

static const CUpti_CallbackId ID_COUNTS[CUPTI_CB_DOMAIN_SIZE] = {
    [CUPTI_CB_DOMAIN_DRIVER_API] = CUPTI_DRIVER_TRACE_CBID_SIZE,
    [CUPTI_CB_DOMAIN_RUNTIME_API] = CUPTI_RUNTIME_TRACE_CBID_SIZE,
    [CUPTI_CB_DOMAIN_RESOURCE] = CUPTI_CBID_RESOURCE_SIZE,
    [CUPTI_CB_DOMAIN_SYNCHRONIZE] = CUPTI_CBID_SYNCHRONIZE_SIZE,
    [CUPTI_CB_DOMAIN_STATE] = CUPTI_CBID_STATE_SIZE,
};
_Static_assert((int)CUPTI_RUNTIME_TRACE_CBID_SIZE <= (int)CUPTI_DRIVER_TRACE_CBID_SIZE, "the driver has the most ids");

static _Atomic(CUpti_SubscriberHandle) current_subscriber;
static _Thread_local CallbackKind current_kind;

CallbackKind callback_current(void)
{
    return current_kind;
}

CallbackKind callback_switch(CallbackKind kind)
{
    CallbackKind outer = current_kind;
    current_kind = kind;
    return outer;
}

static bool callback_fire(CallbackKind kind, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    CUpti_SubscriberHandle subscriber = current_subscriber;
    if (!subscriber || !RELAXED_LOAD(&subscriber->enabled[domain][id]) ||
        (session_has_ended() && domain != CUPTI_CB_DOMAIN_STATE))
        return false;
    CallbackKind outer = callback_switch(kind);
    subscriber->function(subscriber->user_data, domain, id, data);
    callback_switch(outer);
    return true;
}

static bool call_is_allowed_in_callback(const char *name)
{
    if (current_kind == CALLBACK_CONTEXT_CREATED)
        return strstr(name, "DeviceGetAttribute");
    return current_kind == CALLBACK_API && strstr(name, "Synchronize") && !strstr(name, "Event");
}

void callbacks_tell_call(ApiCall *call, CUpti_ApiCallbackSite site)
{
    if (current_kind != CALLBACK_NONE) {
        if (!call_is_allowed_in_callback(call->name))
            standin_misuse("%s called in a callback", call->name);
        return;
    }
    if (site == CUPTI_API_EXIT && !call->was_announced)
        return;
    CUpti_CallbackData data = {.callbackSite = site,
                               .functionName = call->name,
                               .functionParams = call->parameters,
                               .functionReturnValue = site == CUPTI_API_EXIT ? &call->result : NULL,
                               .symbolName = call->symbol,
                               .context = call->context,
                               .contextUid = call->context ? call->context->id : 0,
                               .correlationData = &call->correlation_data,
                               .correlationId = call->correlation_id};
    call->was_announced = callback_fire(CALLBACK_API, call->domain, call->id, &data);
}

void callbacks_tell_resource(CUpti_CallbackIdResource id, const CUpti_ResourceData *data)
{
    CallbackKind kind = CALLBACK_OTHER;
    if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED)
        kind = CALLBACK_CONTEXT_CREATED;
    else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
        kind = CALLBACK_CONTEXT_DESTROYED;
    callback_fire(kind, CUPTI_CB_DOMAIN_RESOURCE, id, data);
}

void callbacks_tell_module(CUpti_CallbackIdResource id, CUmodule module)
{
    /* The driver's module lock guards this. It outlives the callback, so a client that keeps the pointer reads junk. */
    static char *image;
    free(image);
    image = memcpy(memory_allocate(module->cubin_size), module->cubin, module->cubin_size);
    CUpti_ModuleResourceData descriptor = {module->id, module->cubin_size, image};
    CUpti_ResourceData data = {.context = module->context, .resourceDescriptor = &descriptor};
    callback_fire(CALLBACK_MODULE, CUPTI_CB_DOMAIN_RESOURCE, id, &data);
    memset(image, STALE_BYTE, module->cubin_size);
}

void callbacks_tell_fatal_error(CUptiResult cause, const char *message)
{
    CUpti_StateData data = {.notification = {cause, message}};
    callback_fire(CALLBACK_OTHER, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR, &data);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback, void *userdata)
{
    CUptiResult result = session_enter(__func__);
    if (result != CUPTI_SUCCESS)
        return result;
    if (session_driver()->init_is_busy())
        standin_misuse("%s called from a constructor or another thread while cuInit runs", __func__);
    CUpti_SubscriberHandle created = memory_keep(sizeof *created), nobody = NULL;
    created->function = callback;
    created->user_data = userdata;
    if (fault_is_on(FAULT_SUBSCRIBED) || !atomic_compare_exchange_strong(&current_subscriber, &nobody, created))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    *subscriber = created;
    return CUPTI_SUCCESS;
}

static CUptiResult subscriber_enter(const char *function, CUpti_SubscriberHandle subscriber)
{
    CUptiResult result = session_enter(function);
    if (result == CUPTI_SUCCESS && (!subscriber || subscriber != current_subscriber))
        standin_misuse("%s called with a handle that is not the subscriber's", function);
    return result;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain,
                                CUpti_CallbackId cbid)
{
    CUptiResult result = subscriber_enter(__func__, subscriber);
    if (result != CUPTI_SUCCESS)
        return result;
    if (domain >= CUPTI_CB_DOMAIN_SIZE || cbid == 0 || cbid >= ID_COUNTS[domain])
        return CUPTI_ERROR_INVALID_PARAMETER;
    RELAXED_STORE(&subscriber->enabled[domain][cbid], enable);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain)
{
    CUptiResult result = subscriber_enter(__func__, subscriber);
    if (result != CUPTI_SUCCESS)
        return result;
    if (domain >= CUPTI_CB_DOMAIN_SIZE || ID_COUNTS[domain] == 0)
        return CUPTI_ERROR_INVALID_PARAMETER;
    for (CUpti_CallbackId id = 1; id < ID_COUNTS[domain]; id++)
        RELAXED_STORE(&subscriber->enabled[domain][id], enable);
    return CUPTI_SUCCESS;
}
