#include "gpu/cuda/subscriber.h"

#include <string.h>

#include "gpu/cuda/calls.h"
#include "gpu/cuda/gate.h"
#include "gpu/cuda/sources.h"

/* Past the callback ids of any driver so far. */
#define CALLBACK_LIMIT 2048

static CUpti_SubscriberHandle subscriber;
static bool launching[CALLBACK_LIMIT];
static _Atomic bool correlating;
static _Atomic bool gating;

static void CUPTIAPI on_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                             const void *data)
{
    (void)unused;
    const CUpti_CallbackData *call = data;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
        sources_note_module(((const CUpti_ResourceData *)data)->resourceDescriptor);
        return;
    }
    bool entering = call->callbackSite == CUPTI_API_ENTER;
    if (RELAXED(gating))
        (entering ? gate_enter : gate_leave)(call->correlationId);
    if (entering && RELAXED(correlating) && id < CALLBACK_LIMIT && launching[id])
        call_correlate(call->correlationId);
}

static bool named(CUpti_CallbackId id, const char *const *prefixes)
{
    const char *name = NULL;
    if (api.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) || !name)
        return false;
    while (*prefixes && strncmp(name, *prefixes, strlen(*prefixes)) != 0)
        prefixes++;
    return *prefixes;
}

static bool launches_work(CUpti_CallbackId id)
{
    return named(id, (const char *[]){"cuLaunch", "cuGraphLaunch", "cuMemcpy", "cuMemset", NULL}) &&
           !named(id, (const char *[]){"cuLaunchHostFunc", NULL});
}

/* PyTorch asks these some twenty times for each launch. They need not pass the gate. */
static bool only_asks(CUpti_CallbackId id)
{
    return named(id, (const char *[]){"cuCtxGetDevice", "cuCtxGetCurrent",
                                      "cuDevicePrimaryCtxGetState", "cuDeviceGet", NULL});
}

CUptiResult subscriber_open(void)
{
    if (subscriber)
        return CUPTI_SUCCESS;
    CUpti_SubscriberHandle handle;
    CUptiResult result = api.cuptiSubscribe(&handle, on_call, NULL);
    subscriber = result ? NULL : handle;
    for (CUpti_CallbackId id = 1; !result && id < CALLBACK_LIMIT; id++)
        launching[id] = launches_work(id);
    return result;
}

void subscriber_close(void)
{
    if (subscriber)
        api.cuptiUnsubscribe(subscriber);
    subscriber = NULL;
    correlating = gating = false;
}

/* The flags change at one moment, while callbacks can only be switched one by one. */
void subscriber_follow(bool launches, bool sampling)
{
    if (!subscriber || (launches == correlating && sampling == gating))
        return;
    correlating = correlating && launches;
    if (sampling != gating) {
        gate_reset();
        api.cuptiEnableCallback(sampling, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                CUPTI_CBID_RESOURCE_MODULE_PROFILED);
    }
    for (CUpti_CallbackId id = 1; id < CALLBACK_LIMIT; id++)
        if (launching[id] || (sampling != gating && !only_asks(id)))
            api.cuptiEnableCallback(sampling || (launches && launching[id]), subscriber,
                                    CUPTI_CB_DOMAIN_DRIVER_API, id);
    correlating = launches;
    gating = sampling;
}
