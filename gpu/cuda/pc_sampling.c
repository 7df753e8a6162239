#include "gpu/cuda/pc_sampling.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/cuda/sources.h"

#define INSTRUCTIONS 2048
#define REASON_LIMIT 128
#define DEVICE_BUFFER ((size_t)64 << 20)
#define LOOKUP_TIME (10 * MILLISECOND)

struct store {
    CUpti_PCSamplingData data;
    CUpti_PCSamplingPCData instructions[INSTRUCTIONS];
    CUpti_PCSamplingStallReason reasons[];
};

/* CUPTI fills the store that it was configured with only as sampling ends. */
struct pc_sampler {
    struct store *running;
    struct store *final;
    uint32_t labels[REASON_LIMIT]; /* by the reason's index; 0 for what is no stall reason */
};

static struct store *store_new(size_t reasons)
{
    struct store *store =
        calloc(1, sizeof *store + INSTRUCTIONS * reasons * sizeof *store->reasons);
    if (!store)
        return NULL;
    store->data = (CUpti_PCSamplingData){
        .size = sizeof store->data, .collectNumPcs = INSTRUCTIONS, .pPcData = store->instructions};
    for (size_t i = 0; i < INSTRUCTIONS; i++)
        store->instructions[i] = (CUpti_PCSamplingPCData){
            .size = sizeof *store->instructions, .stallReason = store->reasons + i * reasons};
    return store;
}

/* Each reason has a twin that counts a part of the same samples. Returns how many are chosen. */
static size_t choose_reasons(CUcontext context, struct pc_sampler *sampler,
                             uint32_t indices[REASON_LIMIT])
{
    static const char prefix[] = "smsp__pcsamp_warps_issue_stalled_";
    static char names[REASON_LIMIT][CUPTI_STALL_REASON_STRING_SIZE];
    char *pointers[REASON_LIMIT];
    for (int i = 0; i < REASON_LIMIT; i++)
        pointers[i] = names[i];
    size_t count = 0;
    api.cuptiPCSamplingGetNumStallReasons(&(CUpti_PCSamplingGetNumStallReasonsParams){
        .size = CUpti_PCSamplingGetNumStallReasonsParamsSize,
        .ctx = context,
        .numStallReasons = &count});
    if (count > REASON_LIMIT ||
        api.cuptiPCSamplingGetStallReasons(&(CUpti_PCSamplingGetStallReasonsParams){
            .size = CUpti_PCSamplingGetStallReasonsParamsSize,
            .ctx = context,
            .numStallReasons = count,
            .stallReasonIndex = indices,
            .stallReasons = pointers}))
        return 0;
    size_t chosen = 0;
    for (size_t i = 0; i < count; i++) {
        if (indices[i] >= REASON_LIMIT || strncmp(names[i], prefix, strlen(prefix)) != 0 ||
            strstr(names[i], "_not_issued"))
            continue;
        sampler->labels[indices[i]] = backend->site(SITE_LABEL, names[i] + strlen(prefix), "", 0);
        indices[chosen++] = indices[i];
    }
    return chosen;
}

#define ATTRIBUTE(type, ...)                                                                       \
    {                                                                                              \
        .attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_##type,                         \
        .attributeData.__VA_ARGS__                                                                 \
    }

static CUptiResult configure(CUcontext context, struct pc_sampler *sampler, uint32_t exponent)
{
    uint32_t indices[REASON_LIMIT];
    size_t reasons = choose_reasons(context, sampler, indices);
    if (!reasons)
        return CUPTI_ERROR_NOT_SUPPORTED;
    if (!(sampler->running = store_new(reasons)) || !(sampler->final = store_new(reasons)))
        return CUPTI_ERROR_OUT_OF_MEMORY;
    CUpti_PCSamplingConfigurationInfo attributes[] = {
        ATTRIBUTE(SAMPLING_PERIOD, samplingPeriodData = {exponent}),
        ATTRIBUTE(SAMPLING_DATA_BUFFER, samplingDataBufferData = {&sampler->final->data}),
        ATTRIBUTE(HARDWARE_BUFFER_SIZE, hardwareBufferSizeData = {DEVICE_BUFFER}),
        ATTRIBUTE(STALL_REASON, stallReasonData = {reasons, indices})};
    return api.cuptiPCSamplingSetConfigurationAttribute(&(CUpti_PCSamplingConfigurationInfoParams){
        .size = CUpti_PCSamplingConfigurationInfoParamsSize,
        .ctx = context,
        .numAttributes = COUNT(attributes),
        .pPCSamplingConfigurationInfo = attributes});
}

bool pc_sampling_start(uint32_t exponent)
{
    for (struct context *context = contexts; context; context = context->next) {
        CUcontext handle = context->handle;
        if (!handle || context->sampler || api.cuCtxPushCurrent_v2(handle))
            continue;
        struct pc_sampler *sampler = calloc(1, sizeof *sampler);
        CUptiResult result = !sampler
                                 ? CUPTI_ERROR_OUT_OF_MEMORY
                                 : api.cuptiPCSamplingEnable(&(CUpti_PCSamplingEnableParams){
                                       .size = CUpti_PCSamplingEnableParamsSize, .ctx = handle});
        if (result)
            free(sampler);
        else
            result = configure(handle, context->sampler = sampler, exponent);
        api.cuCtxPopCurrent_v2(&handle);
        if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES ||
            result == CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES) {
            module_notice(
                "no PC sampling: it needs root or CAP_SYS_ADMIN, or the nvidia module loaded with "
                "NVreg_RestrictProfilingToAdminUsers=0");
            return false;
        }
        if (!api_check(result, "no PC sampling"))
            return false;
    }
    return true;
}

static void report(const struct pc_sampler *sampler, struct store *store)
{
    for (size_t i = 0; store && i < store->data.totalNumPcs && i < INSTRUCTIONS; i++) {
        const CUpti_PCSamplingPCData *at = &store->instructions[i];
        if (!at->functionName)
            continue;
        uint64_t field[STALL_FIELDS] = {[STALL_SITE] =
                                            backend->site(SITE_GPU, at->functionName, "", 0)};
        field[STALL_PLACE] = sources_place(at->cubinCrc, at->functionName,
                                           (uint32_t)field[STALL_SITE], at->pcOffset);
        for (size_t j = 0; j < at->stallReasonCount; j++) {
            field[STALL_REASON] =
                sampler->labels[at->stallReason[j].pcSamplingStallReasonIndex % REASON_LIMIT];
            field[STALL_SAMPLES] = at->stallReason[j].samples;
            if (field[STALL_REASON] && field[STALL_SAMPLES])
                backend->record(RECORD_GPU_STALL, field, STALL_FIELDS, NULL, 0);
        }
    }
}

bool pc_sampling_collect(void)
{
    bool kept_up = true;
    sources_allow(LOOKUP_TIME);
    for (struct context *context = contexts; context; context = context->next) {
        struct store *store = context->sampler ? context->sampler->running : NULL;
        for (bool more = store; more;
             more = store->data.totalNumPcs && store->data.remainingNumPcs) {
            store->data.totalNumPcs = 0;
            CUptiResult result = api.cuptiPCSamplingGetData(
                &(CUpti_PCSamplingGetDataParams){.size = CUpti_PCSamplingGetDataParamsSize,
                                                 .ctx = context->handle,
                                                 .pcSamplingData = &store->data});
            kept_up &= result != CUPTI_ERROR_OUT_OF_MEMORY;
            report(context->sampler, store);
        }
    }
    return kept_up;
}

void pc_sampling_forget(struct context *context)
{
    if (context->sampler) {
        free(context->sampler->running);
        free(context->sampler->final);
    }
    free(context->sampler);
    context->sampler = NULL;
}

void pc_sampling_stop(void)
{
    pc_sampling_collect();
    sources_allow(10 * LOOKUP_TIME);
    for (struct context *context = contexts; context; context = context->next) {
        if (!context->sampler || api.cuCtxPushCurrent_v2(context->handle))
            continue;
        if (api.cuptiPCSamplingDisable(&(CUpti_PCSamplingDisableParams){
                .size = CUpti_PCSamplingDisableParamsSize, .ctx = context->handle}) ==
            CUPTI_SUCCESS)
            report(context->sampler, context->sampler->final);
        api.cuCtxPopCurrent_v2(&(CUcontext){0});
        pc_sampling_forget(context);
    }
}
