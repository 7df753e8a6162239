/* The program's GPUs, and the contexts that it has launched work in. */
#ifndef GPU_CUDA_DEVICES_H
#define GPU_CUDA_DEVICES_H

#include <stdatomic.h>

#include "gpu/cuda/api.h"

#define DEVICE_LIMIT 256

/* Never freed. One that has ended is only marked, and may serve a later context. */
struct context {
    struct context *next;
    CUcontext _Atomic handle; /* NULL once it has ended */
    _Atomic uint32_t life;    /* how many times it has */
    _Atomic int64_t bytes;    /* of the memory that will end with it */
    CUdevice device;
    uint32_t site;
    struct timing *timing;
    struct pc_sampler *sampler;
};

extern struct context *_Atomic contexts;

/* NULL if there is no memory for it. */
struct context *context_find(CUcontext handle);

/* The site that names a device. */
uint32_t device_site(uint32_t device);

/* The share of an SM's warps that such a launch could keep resident, in parts per million. */
uint32_t device_occupancy(uint32_t device, uint32_t threads, uint32_t registers, uint32_t shared);

#endif
