#include "gpu/cuda/sources.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/cuda/handles.h"
#include "gpu/cuda/kinds.h"

#define KEPT_LIMIT ((size_t)256 << 20)
#define PLACE_LIMIT 262144

struct binary {
    size_t size;
    char bytes[];
};

static struct handles seen = HANDLES_INITIALIZER;     /* by module */
static struct handles binaries = HANDLES_INITIALIZER; /* by checksum */
static struct handles places = HANDLES_INITIALIZER;   /* by instruction: its label, plus 1 */
static int64_t allowed;

void sources_note_module(const CUpti_ModuleResourceData *module)
{
    static const char section[] = ".debug_line";
    static _Atomic size_t kept;
    if (!module || !module->pCubin || handles_get(&seen, module->moduleId).number)
        return;
    handles_put(&seen, module->moduleId, (union handle_value){.number = true});
    CUpti_GetCubinCrcParams sum = {.size = CUpti_GetCubinCrcParamsSize,
                                   .cubinSize = module->cubinSize,
                                   .cubin = module->pCubin};
    if (!memmem(module->pCubin, module->cubinSize, section, sizeof section) ||
        api.cuptiGetCubinCrc(&sum) || handles_get(&binaries, sum.cubinCrc).pointer ||
        atomic_fetch_add(&kept, module->cubinSize) > KEPT_LIMIT)
        return;
    struct binary *binary = malloc(sizeof *binary + module->cubinSize);
    if (!binary)
        return;
    binary->size = module->cubinSize;
    memcpy(binary->bytes, module->pCubin, binary->size);
    handles_put(&binaries, sum.cubinCrc, (union handle_value){.pointer = binary});
}

uint32_t sources_place(uint64_t checksum, const char *function, uint32_t function_site,
                       uint64_t offset)
{
    static uint32_t count;
    uint64_t key = kinds_mix(kinds_mix(checksum, function_site), offset);
    uint64_t known = handles_get(&places, key).number;
    const struct binary *binary = known ? NULL : handles_get(&binaries, checksum).pointer;
    if (!binary || allowed <= 0 || count == PLACE_LIMIT)
        return known ? (uint32_t)known - 1 : 0;

    int64_t began = clock_now();
    CUpti_GetSassToSourceCorrelationParams query = {.size =
                                                        CUpti_GetSassToSourceCorrelationParamsSize,
                                                    .cubin = binary->bytes,
                                                    .cubinSize = binary->size,
                                                    .functionName = function,
                                                    .pcOffset = offset};
    uint32_t site = 0;
    if (api.cuptiGetSassToSourceCorrelation(&query) == CUPTI_SUCCESS && query.fileName) {
        char label[FILE_LIMIT];
        snprintf(label, sizeof label, "%s:%u", basename(query.fileName), query.lineNumber);
        site = backend->site(SITE_LABEL, label, "", 0);
    }
    free(query.fileName);
    free(query.dirName);
    handles_put(&places, key, (union handle_value){.number = site + 1});
    count++;
    allowed -= clock_now() - began;
    return site;
}

void sources_allow(int64_t time)
{
    allowed = time;
}
