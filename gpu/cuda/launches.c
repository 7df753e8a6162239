#include "gpu/cuda/launches.h"

#include <stdatomic.h>
#include <stddef.h>
#include <string.h>

#include "gpu/cuda/api.h"
#include "libclient/backend.h"
#include "transport/clock.h"

/* Far more than the driver lets be in flight. */
#define STAMPS 32768

/* Past the callback ids of any driver so far. */
#define CALLBACK_LIMIT 2048

/* CUPTI's work cannot be timed apart from the driver's, but it grows with the time between our two
 * callbacks. These are fitted to the figures under "CUDA tracing" in docs/performance.md. */
#define DRIVERS_OWN_TIME 1500
#define LEAST_COST 1000
#define BLOCKED_CALL 20000 /* a longer call was waiting for the GPU */

/* Where a call's parameters hold its stream. */
struct stream_place {
    uint8_t known;
    uint8_t per_thread;
    uint8_t in_config; /* the parameter is a pointer to a CUlaunchConfig */
    uint8_t offset;
};

#define WITH_STREAM(call, member, in_config)                                                       \
    [CUPTI_DRIVER_TRACE_CBID_##call] = {true, false, in_config, offsetof(call##_params, member)},  \
    [CUPTI_DRIVER_TRACE_CBID_##call##                                                              \
        _ptsz] = {true, true, in_config, offsetof(call##_ptsz_params, member)}

/* These deepen a queue at once. Work from any other call does so when it is reported. */
static const struct stream_place stream_places[CALLBACK_LIMIT] = {
    WITH_STREAM(cuLaunchKernel, hStream, false),
    WITH_STREAM(cuLaunchKernelEx, config, true),
    WITH_STREAM(cuLaunchCooperativeKernel, hStream, false),
    WITH_STREAM(cuGraphLaunch, hStream, false),
    WITH_STREAM(cuMemcpyAsync, hStream, false),
    WITH_STREAM(cuMemcpyHtoDAsync_v2, hStream, false),
    WITH_STREAM(cuMemcpyDtoHAsync_v2, hStream, false),
    WITH_STREAM(cuMemcpyDtoDAsync_v2, hStream, false),
    WITH_STREAM(cuMemsetD8Async, hStream, false),
    WITH_STREAM(cuMemsetD32Async, hStream, false),
};

static struct {
    _Atomic uint32_t correlation;
    _Atomic uint64_t time;
} stamps[STAMPS];

static CUpti_SubscriberHandle subscriber;

uint64_t launches_time(uint32_t correlation)
{
    return stamps[correlation % STAMPS].correlation == correlation
               ? stamps[correlation % STAMPS].time
               : 0;
}

static void report_submission(struct stream_place place, const CUpti_CallbackData *call,
                              uint64_t time)
{
    void *parameter;
    memcpy(&parameter, (const char *)call->functionParams + place.offset, sizeof parameter);
    CUstream stream = place.in_config ? ((const CUlaunchConfig *)parameter)->hStream : parameter;
    uint32_t device;
    uint32_t number;
    if (api.cuptiGetDeviceId(call->context, &device) != CUPTI_SUCCESS ||
        api.cuptiGetStreamIdEx(call->context, stream, place.per_thread, &number) != CUPTI_SUCCESS)
        return;
    uint64_t field[GPU_WAIT] = {[GPU_DEVICE] = api_device_site(device),
                                [GPU_QUEUE] = number,
                                [GPU_TICKET] = call->correlationId,
                                [GPU_SUBMITTED] = time};
    zt_backend_record(RECORD_GPU_SUBMIT, field, GPU_WAIT);
}

static void CUPTIAPI on_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                             const void *data)
{
    (void)unused;
    const CUpti_CallbackData *call = data;
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API || id >= CALLBACK_LIMIT)
        return;
    uint64_t now = (uint64_t)clock_now();
    if (call->callbackSite == CUPTI_API_ENTER) {
        atomic_store_explicit(&stamps[call->correlationId % STAMPS].time, now,
                              memory_order_relaxed);
        atomic_store_explicit(&stamps[call->correlationId % STAMPS].correlation,
                              call->correlationId, memory_order_release);
        return;
    }
    uint64_t began = launches_time(call->correlationId);
    if (!began || *(const CUresult *)call->functionReturnValue != CUDA_SUCCESS)
        return;
    if (stream_places[id].known)
        report_submission(stream_places[id], call, began);
    uint64_t took = now - began;
    bool plain = took > DRIVERS_OWN_TIME + LEAST_COST && took < BLOCKED_CALL;
    zt_backend_charge(plain ? took - DRIVERS_OWN_TIME : LEAST_COST);
}

bool launches_subscribe(void)
{
    return api_check(api.cuptiSubscribe(&subscriber, on_call, NULL), "subscribing to CUPTI");
}

static bool submits_work(CUpti_CallbackId id)
{
    static const char *const prefixes[] = {"cuLaunch", "cuGraphLaunch", "cuMemcpy", "cuMemset"};
    const char *name = NULL;
    if (api.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) != CUPTI_SUCCESS || !name)
        return false;
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

void launches_enable(bool enabled)
{
    for (CUpti_CallbackId id = 1; id < CALLBACK_LIMIT; id++)
        if (submits_work(id))
            api.cuptiEnableCallback(enabled, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
}
