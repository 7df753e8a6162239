/* Compiles only if what gpu/nvml/library.h says of NVML is what nvml.h says. */
#include <nvml.h>
#include <stddef.h>

#include "library.h"

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours);
#define SIZE(ours, theirs) SAME(sizeof(struct ours), sizeof(theirs))
#define PLACE(ours, member, theirs, other)                                                         \
    SAME(offsetof(struct ours, member), offsetof(theirs, other))

SAME(NV_ERROR_TIMEOUT, NVML_ERROR_TIMEOUT)
SAME(NV_CLOCK_SM, NVML_CLOCK_SM)
SAME(NV_CLOCK_MEMORY, NVML_CLOCK_MEM)
SAME(NV_PCIE_SENT, NVML_PCIE_UTIL_TX_BYTES)
SAME(NV_PCIE_RECEIVED, NVML_PCIE_UTIL_RX_BYTES)
SAME(NV_FIELD_NVLINK_SENT, NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_TX)
SAME(NV_FIELD_NVLINK_RECEIVED, NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_RX)
SAME(NV_EVENT_XID, nvmlEventTypeXidCriticalError)
SAME(NV_GPM_SM_ACTIVE, NVML_GPM_METRIC_SM_UTIL)
SAME(NV_GPM_SM_OCCUPANCY, NVML_GPM_METRIC_SM_OCCUPANCY)
SAME(NV_GPM_TENSOR_ACTIVE, NVML_GPM_METRIC_ANY_TENSOR_UTIL)
SAME(NV_GPM_DRAM_ACTIVE, NVML_GPM_METRIC_DRAM_BW_UTIL)
SAME(NV_GPM_PCIE_SENT, NVML_GPM_METRIC_PCIE_TX_PER_SEC)
SAME(NV_GPM_PCIE_RECEIVED, NVML_GPM_METRIC_PCIE_RX_PER_SEC)
SAME(NV_GPM_NVLINK_SENT, NVML_GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC)
SAME(NV_GPM_NVLINK_RECEIVED, NVML_GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC)
SAME(NV_MEMORY_VERSION, nvmlMemory_v2)
PLACE(nv_memory, total, nvmlMemory_v2_t, total)
PLACE(nv_memory, used, nvmlMemory_v2_t, used)
SIZE(nv_process, nvmlProcessInfo_t)
PLACE(nv_process, memory, nvmlProcessInfo_t, usedGpuMemory)
SIZE(nv_field, nvmlFieldValue_t)
PLACE(nv_field, result, nvmlFieldValue_t, nvmlReturn)
PLACE(nv_field, value, nvmlFieldValue_t, value)
SIZE(nv_event, nvmlEventData_t)
PLACE(nv_event, data, nvmlEventData_t, eventData)
SIZE(nv_metric, nvmlGpmMetric_t)
PLACE(nv_metric, value, nvmlGpmMetric_t, value)
PLACE(nv_metrics, metrics, nvmlGpmMetricsGet_t, metrics)
SAME(sizeof(struct nv_metrics) >= sizeof(nvmlGpmMetricsGet_t), 1)
