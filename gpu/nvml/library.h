/* The part of NVML that we use, loaded at run time. Its header is seldom installed, so the layouts
 * and numbers are given here; tests/gpu/nvml_layout.c checks them against it. */
#ifndef GPU_NVML_LIBRARY_H
#define GPU_NVML_LIBRARY_H

#include <stdbool.h>
#include <stdint.h>

enum {
    NV_ERROR_TIMEOUT = 10,
    NV_CLOCK_SM = 1,
    NV_CLOCK_MEMORY = 2,
    NV_PCIE_SENT = 0,
    NV_PCIE_RECEIVED = 1,
    NV_FIELD_NVLINK_SENT = 138,
    NV_FIELD_NVLINK_RECEIVED = 139,
    NV_EVENT_XID = 8,
    NV_GPM_SM_ACTIVE = 2,
    NV_GPM_SM_OCCUPANCY = 3,
    NV_GPM_TENSOR_ACTIVE = 5,
    NV_GPM_DRAM_ACTIVE = 10,
    NV_GPM_PCIE_SENT = 20,
    NV_GPM_PCIE_RECEIVED = 21,
    NV_GPM_NVLINK_RECEIVED = 60,
    NV_GPM_NVLINK_SENT = 61,
};

struct nv_memory {
    uint32_t version;
    uint64_t total;
    uint64_t reserved;
    uint64_t free;
    uint64_t used;
};
#define NV_MEMORY_VERSION (sizeof(struct nv_memory) | 2U << 24)

struct nv_process {
    uint32_t pid;
    uint64_t memory; /* all ones if unknown */
    uint32_t instances[2];
};

struct nv_field {
    uint32_t id;
    uint32_t scope;
    int64_t times[2];
    int type;
    int result;
    uint64_t value;
};

struct nv_event {
    void *device;
    uint64_t type;
    uint64_t data;
    uint32_t instances[2];
};

struct nv_metric {
    uint32_t id;
    int result;
    double value;
    char *names[3];
};

/* The array has grown with every release. */
struct nv_metrics {
    uint32_t version;
    uint32_t count;
    void *samples[2];
    struct nv_metric metrics[1024];
};

/* Each returns 0 on success. One that the driver lacks is a function that always fails. */
#define NVML_FUNCTIONS(X)                                                                          \
    X(Init_v2, (void))                                                                             \
    X(DeviceGetCount_v2, (unsigned *))                                                             \
    X(DeviceGetHandleByIndex_v2, (unsigned, void **))                                              \
    X(DeviceGetUUID, (void *, char *, unsigned))                                                   \
    X(DeviceGetName, (void *, char *, unsigned))                                                   \
    X(DeviceGetUtilizationRates, (void *, unsigned[2]))                                            \
    X(DeviceGetMemoryInfo_v2, (void *, struct nv_memory *))                                        \
    X(DeviceGetTemperature, (void *, int, unsigned *))                                             \
    X(DeviceGetPowerUsage, (void *, unsigned *))                                                   \
    X(DeviceGetEnforcedPowerLimit, (void *, unsigned *))                                           \
    X(DeviceGetClockInfo, (void *, int, unsigned *))                                               \
    X(DeviceGetCurrentClocksThrottleReasons, (void *, uint64_t *))                                 \
    X(DeviceGetPcieThroughput, (void *, int, unsigned *))                                          \
    X(DeviceGetFieldValues, (void *, int, struct nv_field *))                                      \
    X(DeviceGetComputeRunningProcesses_v3, (void *, unsigned *, struct nv_process *))              \
    X(DeviceGetGraphicsRunningProcesses_v3, (void *, unsigned *, struct nv_process *))             \
    X(DeviceRegisterEvents, (void *, uint64_t, void *))                                            \
    X(EventSetCreate, (void **))                                                                   \
    X(EventSetWait_v2, (void *, struct nv_event *, unsigned))                                      \
    X(GpmQueryDeviceSupport, (void *, unsigned[2]))                                                \
    X(GpmSampleAlloc, (void **))                                                                   \
    X(GpmSampleGet, (void *, void *))                                                              \
    X(GpmMetricsGet, (struct nv_metrics *))

struct nvml {
#define X(name, parameters) int(*name) parameters; /* NOLINT(bugprone-macro-parentheses) */
    NVML_FUNCTIONS(X)
#undef X
};

extern struct nvml nvml;

/* False where there is no NVIDIA driver. */
bool nvml_load(void);

#endif
