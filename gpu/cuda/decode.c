#include "gpu/cuda/decode.h"

#include <string.h>

#include "transport/events.h"

const char *decode_copy_name(uint8_t kind)
{
    static const char *const names[] = {
        [KIND(UNKNOWN)] = "memcpy",   [KIND(HTOD)] = "memcpy HtoD", [KIND(DTOH)] = "memcpy DtoH",
        [KIND(HTOA)] = "memcpy HtoA", [KIND(ATOH)] = "memcpy AtoH", [KIND(ATOA)] = "memcpy AtoA",
        [KIND(ATOD)] = "memcpy AtoD", [KIND(DTOA)] = "memcpy DtoA", [KIND(DTOD)] = "memcpy DtoD",
        [KIND(HTOH)] = "memcpy HtoH", [KIND(PTOP)] = "memcpy PtoP"};
    return names[kind < sizeof names / sizeof *names ? kind : 0];
}

uint8_t decode_copy_kind(CUmemorytype from, CUmemorytype to)
{
    /* Host, device and array are 1 to 3. Where unified memory lies is not known from its type. */
    static const uint8_t kinds[3][3] = {{KIND(HTOH), KIND(HTOD), KIND(HTOA)},
                                        {KIND(DTOH), KIND(DTOD), KIND(DTOA)},
                                        {KIND(ATOH), KIND(ATOD), KIND(ATOA)}};
    return from - 1U < 3 && to - 1U < 3 ? kinds[from - 1][to - 1] : KIND(UNKNOWN);
}

/* The name may be mangled, as in _Z23ncclDevKernel_AllReduce... */
uint32_t decode_kernel_flags(const char *name)
{
    if (strncmp(name, "_Z", 2) == 0)
        name += 2 + strspn(name + 2, "NL0123456789");
    return strncmp(name, "nccl", 4) == 0 ? GPU_COMMUNICATION : 0;
}

#define WORK(record, ...)                                                                          \
    (struct work)                                                                                  \
    {                                                                                              \
        .start = (record)->start, .end = (record)->end, .device = (record)->deviceId,              \
        .stream = (record)->streamId, .correlation = (record)->correlationId, __VA_ARGS__          \
    }

/* Later versions of these structs begin as these do. */
bool decode_record(const CUpti_Activity *record, struct work *work)
{
    const CUpti_ActivityKernel9 *kernel = (const void *)record;
    const CUpti_ActivityMemcpy5 *copy = (const void *)record;
    const CUpti_ActivityMemcpyPtoP4 *peer = (const void *)record;
    const CUpti_ActivityMemset4 *set = (const void *)record;
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        *work =
            WORK(kernel, .name = kernel->name ? kernel->name : UNNAMED_KERNEL,
                 .grid = gpu_extent(kernel->gridX, kernel->gridY, kernel->gridZ),
                 .block = gpu_extent(kernel->blockX, kernel->blockY, kernel->blockZ),
                 .registers = kernel->registersPerThread,
                 .shared = (uint32_t)(kernel->staticSharedMemory + kernel->dynamicSharedMemory));
        work->flags = kernel->start ? decode_kernel_flags(work->name) : 0;
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        *work = WORK(copy, .name = decode_copy_name(copy->copyKind), .flags = GPU_COPY,
                     .bytes = copy->bytes);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        *work = WORK(peer, .name = decode_copy_name(peer->copyKind), .flags = GPU_COPY,
                     .bytes = peer->bytes);
        break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        *work = WORK(set, .name = MEMSET_NAME, .flags = GPU_COPY, .bytes = set->bytes);
        break;
    default:
        return false;
    }
    return work->start && work->end >= work->start;
}
