#include "gpu/nvml/reading.h"

#include <inttypes.h>

#include "gpu/nvml/library.h"
#include "transport/clock.h"

#define USER_LIMIT 256
#define MEBIBYTE (1 << 20)

bool gauge_open(struct gauge *gauge, unsigned index)
{
    *gauge = (struct gauge){.index = index, .name = "GPU"};
    if (nvml.DeviceGetHandleByIndex_v2(index, &gauge->device) ||
        nvml.DeviceGetUUID(gauge->device, gauge->uuid, sizeof gauge->uuid))
        return false;
    nvml.DeviceGetName(gauge->device, gauge->name, sizeof gauge->name);
    unsigned support[2] = {1, 0}; /* a version, and the answer */
    if (nvml.GpmQueryDeviceSupport(gauge->device, support) || !support[1] ||
        nvml.GpmSampleAlloc(&gauge->samples[0]) || nvml.GpmSampleAlloc(&gauge->samples[1]))
        gauge->samples[0] = NULL;
    return true;
}

/* NVML gives shares as percentages and traffic in MiB a second. */
static void read_gpm(struct gauge *gauge, uint64_t *field)
{
    static const struct {
        uint32_t id;
        int field;
        double scale;
    } wanted[] = {{NV_GPM_SM_ACTIVE, DEVICE_SM_ACTIVE, 1e4},
                  {NV_GPM_SM_OCCUPANCY, DEVICE_SM_OCCUPANCY, 1e4},
                  {NV_GPM_TENSOR_ACTIVE, DEVICE_TENSOR_ACTIVE, 1e4},
                  {NV_GPM_DRAM_ACTIVE, DEVICE_DRAM_ACTIVE, 1e4},
                  {NV_GPM_PCIE_SENT, DEVICE_PCIE_SENT, MEBIBYTE},
                  {NV_GPM_PCIE_RECEIVED, DEVICE_PCIE_RECEIVED, MEBIBYTE},
                  {NV_GPM_NVLINK_SENT, DEVICE_NVLINK_SENT, MEBIBYTE},
                  {NV_GPM_NVLINK_RECEIVED, DEVICE_NVLINK_RECEIVED, MEBIBYTE}};
    if (!gauge->samples[0] || nvml.GpmSampleGet(gauge->device, gauge->samples[1]))
        return;
    g_autofree struct nv_metrics *query = g_new0(struct nv_metrics, 1);
    query->version = 1;
    query->count = G_N_ELEMENTS(wanted);
    for (int i = 0; i < 2; i++)
        query->samples[i] = gauge->samples[i];
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
        query->metrics[i].id = wanted[i].id;
    bool answered = gauge->sampled && !nvml.GpmMetricsGet(query);
    for (size_t i = 0; answered && i < G_N_ELEMENTS(wanted); i++)
        if (!query->metrics[i].result && query->metrics[i].value >= 0 &&
            query->metrics[i].value < 1e9)
            field[wanted[i].field] = 1 + (uint64_t)(query->metrics[i].value * wanted[i].scale);
    gauge->samples[0] = query->samples[1];
    gauge->samples[1] = query->samples[0];
    gauge->sampled = true;
}

/* For a GPU without GPM. Both counters are in KiB. */
static void read_traffic(struct gauge *gauge, uint64_t *field)
{
    struct nv_field links[2] = {{.id = NV_FIELD_NVLINK_SENT, .scope = UINT32_MAX},
                                {.id = NV_FIELD_NVLINK_RECEIVED, .scope = UINT32_MAX}};
    bool linked =
        !nvml.DeviceGetFieldValues(gauge->device, 2, links) && !links[0].result && !links[1].result;
    int64_t now = clock_now();
    for (int i = 0; i < 2; i++) {
        unsigned rate;
        if (!nvml.DeviceGetPcieThroughput(gauge->device, NV_PCIE_SENT + i, &rate))
            field[DEVICE_PCIE_SENT + i] = 1 + (uint64_t)rate * 1024;
        if (linked && gauge->nvlink_time && links[i].value >= gauge->nvlink[i])
            field[DEVICE_NVLINK_SENT + i] =
                1 + (uint64_t)((double)(links[i].value - gauge->nvlink[i]) * 1024 * SECOND /
                               (double)(now - gauge->nvlink_time));
        gauge->nvlink[i] = links[i].value;
    }
    gauge->nvlink_time = linked ? now : 0;
}

static void append_users(const struct gauge *gauge, GString *text)
{
    struct nv_process users[2 * USER_LIMIT];
    unsigned compute = USER_LIMIT;
    unsigned graphics = USER_LIMIT;
    if (nvml.DeviceGetComputeRunningProcesses_v3(gauge->device, &compute, users))
        compute = 0;
    if (nvml.DeviceGetGraphicsRunningProcesses_v3(gauge->device, &graphics, users + compute))
        graphics = 0;
    for (const struct nv_process *user = users; user < users + compute + graphics; user++) {
        const struct nv_process *first = users;
        while (first->pid != user->pid)
            first++;
        if (first < user)
            continue;
        /* In a container, the pid may be the host's. */
        g_autofree char *path = g_strdup_printf("/proc/%u/comm", user->pid);
        g_autofree char *name = NULL;
        g_file_get_contents(path, &name, NULL, NULL);
        g_string_append_printf(text, user->memory == UINT64_MAX ? "%u\t-" : "%u\t%" PRIu64,
                               user->pid, user->memory);
        g_string_append_printf(text, "\t%s\n",
                               name ? g_strchomp(g_strdelimit(name, "\n", ' ')) : "?");
    }
}

/* Sets a field from a call that fills `value`, if it succeeds. */
#define READ(which, call, scale) field[which] = (call) ? 0 : 1 + (uint64_t)value[0] * (scale)

void gauge_read(struct gauge *gauge, uint64_t field[DEVICE_FIELDS], GString *text)
{
    void *device = gauge->device;
    unsigned value[2];
    field[DEVICE_INDEX] = 1 + gauge->index;
    READ(DEVICE_UTILISATION, nvml.DeviceGetUtilizationRates(device, value), 10000);
    READ(DEVICE_TEMPERATURE, nvml.DeviceGetTemperature(device, 0, value), 1);
    READ(DEVICE_POWER, nvml.DeviceGetPowerUsage(device, value), 1);
    READ(DEVICE_POWER_LIMIT, nvml.DeviceGetEnforcedPowerLimit(device, value), 1);
    READ(DEVICE_SM_CLOCK, nvml.DeviceGetClockInfo(device, NV_CLOCK_SM, value), 1);
    READ(DEVICE_MEMORY_CLOCK, nvml.DeviceGetClockInfo(device, NV_CLOCK_MEMORY, value), 1);
    struct nv_memory memory = {.version = NV_MEMORY_VERSION};
    if (!nvml.DeviceGetMemoryInfo_v2(device, &memory)) {
        field[DEVICE_MEMORY_USED] = 1 + memory.used;
        field[DEVICE_MEMORY_TOTAL] = 1 + memory.total;
    }
    uint64_t reasons;
    field[DEVICE_THROTTLE] =
        nvml.DeviceGetCurrentClocksThrottleReasons(device, &reasons) ? 0 : 1 + reasons;
    read_gpm(gauge, field);
    if (!field[DEVICE_PCIE_SENT])
        read_traffic(gauge, field);
    g_string_append_printf(text, "%s%c%s%c", gauge->uuid, 0, gauge->name, 0);
    append_users(gauge, text);
}
