/* Reads CUPTI's activity records. It needs neither CUPTI nor a GPU at run time. */
#ifndef GPU_CUDA_DECODE_H
#define GPU_CUDA_DECODE_H

#include <cupti.h>
#include <stdbool.h>

#define UNNAMED_KERNEL "(unnamed kernel)"
#define MEMSET_NAME "memset"
#define KIND(name) CUPTI_ACTIVITY_MEMCPY_KIND_##name

struct work {
    const char *name;
    uint64_t start; /* on CUPTI's clock */
    uint64_t end;
    uint32_t device;
    uint32_t stream;
    uint32_t correlation;
    uint32_t flags;
    uint64_t bytes;
    uint64_t grid;
    uint64_t block;
    uint32_t registers;
    uint32_t shared;
};

/* False for a record of another kind, or of work that had not finished. */
bool decode_record(const CUpti_Activity *record, struct work *work);

const char *decode_copy_name(uint8_t kind);
uint8_t decode_copy_kind(CUmemorytype from, CUmemorytype to);
uint32_t decode_kernel_flags(const char *name);

#endif
