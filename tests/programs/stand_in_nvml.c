/* A libnvidia-ml with GPU_COUNT cards. Odd ones answer few questions, the second reports an Xid,
 * and the first is used by GPU_USER. Like an old driver, it lacks some functions altogether. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "gpu/nvml/library.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes" /* its functions are found by name */

static char cards[64];

static int number(const char *variable)
{
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

static int answer(const char *card, unsigned *out, unsigned value)
{
    *out = value;
    return (card - cards) % 2 ? 3 : 0;
}

int nvmlInit_v2(void)
{
    return 0;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    return answer(cards, count, (unsigned)number("GPU_COUNT"));
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **card)
{
    *card = &cards[index];
    return 0;
}

/* The last card is the one that the stand-in for CUDA calls device 0. */
int nvmlDeviceGetUUID(const char *card, char *text, unsigned size)
{
    return snprintf(text, size, "GPU-%02x000000-0000-0000-0000-000000000000",
                    number("GPU_COUNT") - 1 - (int)(card - cards)) < 0;
}

int nvmlDeviceGetName(const char *card, char *text, unsigned size)
{
    return snprintf(text, size, "Card \x1b[2J%d", (int)(card - cards)) < 0;
}

int nvmlDeviceGetUtilizationRates(const char *card, unsigned *rates)
{
    return answer(card, rates, 37);
}

int nvmlDeviceGetPowerUsage(const char *card, unsigned *milliwatts)
{
    return answer(card, milliwatts, 412000);
}

int nvmlDeviceGetPcieThroughput(const char *card, int direction, unsigned *kibibytes)
{
    return answer(card, kibibytes, direction == NV_PCIE_SENT ? 1 : 2);
}

int nvmlDeviceGetCurrentClocksThrottleReasons(const char *card, uint64_t *reasons)
{
    *reasons = 0x25;
    return answer(card, &(unsigned){0}, 0);
}

int nvmlDeviceGetMemoryInfo_v2(const char *card, struct nv_memory *memory)
{
    *memory =
        (struct nv_memory){.total = UINT64_C(80) << 30, .used = (uint64_t)(card - cards) << 30};
    return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(const char *card, unsigned *count,
                                            struct nv_process *users)
{
    *users = (struct nv_process){.pid = (uint32_t)number("GPU_USER"), .memory = 5 << 20};
    return answer(card, count, card == cards && users->pid);
}

int nvmlEventSetWait_v2(void *set, struct nv_event *event, unsigned milliseconds)
{
    (void)set;
    static int calls;
    usleep(milliseconds * 1000);
    *event = (struct nv_event){.device = &cards[1], .type = NV_EVENT_XID, .data = 79};
    return calls++ ? NV_ERROR_TIMEOUT : 0;
}
