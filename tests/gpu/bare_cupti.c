/*
 * For CUDA_INJECTION64_PATH: turns on CUPTI's kernel records and nothing else, which is the floor
 * for any tracer. With ACTIVITY_FILE, it takes copies and memsets too, and saves each record there
 * as two 32-bit sizes, the record, and its kernel's name. tests/data/h100-activity.bin was made so.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/cuda/api.h"

#define BUFFER_SIZE (1 << 20)

static FILE *file;

static void CUPTIAPI lend(uint8_t **records, size_t *size, size_t *most)
{
    *records = malloc(*size = BUFFER_SIZE);
    *most = 0;
}

static void save(const uint8_t *record, const uint8_t *end)
{
    const CUpti_ActivityKernel9 *kernel = (const void *)record;
    const char *name = kernel->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL ? kernel->name : "";
    uint32_t sizes[2] = {(uint32_t)(end - record), (uint32_t)strlen(name) + 1};
    fwrite(sizes, sizeof sizes, 1, file);
    fwrite(record, sizes[0], 1, file);
    fwrite(name, sizes[1], 1, file);
}

static void CUPTIAPI take(CUcontext context, uint32_t stream, uint8_t *records, size_t size,
                          size_t used)
{
    (void)context;
    (void)stream;
    (void)size;
    const uint8_t *before = NULL;
    for (CUpti_Activity *record = NULL;
         file && !api.cuptiActivityGetNextRecord(records, used, &record);) {
        if (before)
            save(before, (const uint8_t *)record);
        before = (const uint8_t *)record;
    }
    if (before)
        save(before, records + used);
    free(records);
}

static void finish(void)
{
    api.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

static void give_up(const char *text)
{
    fprintf(stderr, "%s\n", text);
    exit(1);
}

int InitializeInjection(void);

int InitializeInjection(void)
{
    static const struct backend complainer = {.notice = give_up};
    backend = &complainer;
    api_load_cupti();
    api_check(api.cuptiActivityRegisterCallbacks(lend, take), "registering");
    api_check(api.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL), "enabling");
    const char *path = getenv("ACTIVITY_FILE");
    if (path && (file = fopen(path, "wbe"))) {
        api.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY);
        api.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMSET);
    }
    return !atexit(finish);
}
