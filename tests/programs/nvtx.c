/* Programs that use NVIDIA's NVTX header. One build has the static client too, and one has none. */
#include <nvtx3/nvToolsExt.h>
#include <sys/syscall.h>

#include "scenario.h"

static nvtxEventAttributes_t *named(const char *name)
{
    static __thread nvtxEventAttributes_t attributes;
    attributes = (nvtxEventAttributes_t){.version = NVTX_VERSION,
                                         .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                         .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                         .message.ascii = name};
    return &attributes;
}

static void *end_elsewhere(void *range)
{
    nvtxNameOsThreadA((uint32_t)syscall(SYS_gettid), "closer");
    nvtxRangePushA("left open");
    ZT_MESSAGE("here");
    usleep(20000);
    nvtxRangeEnd(*(nvtxRangeId_t *)range);
    return NULL;
}

/* Prints the levels that pushes and pops return. */
static void every_call(long count)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("net");
    nvtxEventAttributes_t registered = *named(NULL);
    registered.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    registered.message.registered = nvtxDomainRegisterStringW(nvtxDomainCreateW(L"net"), L"send");
    for (long i = 0; i < count; i++) {
        ZT_ZONE("own");
        int levels[7];
        levels[0] = nvtxRangePushA("outer");
        levels[1] = nvtxRangePushW(L"wide \u00e9\u4e16\U0001F600");
        levels[2] = nvtxDomainRangePushEx(domain, &registered);
        nvtxMarkA("mark");
        nvtxDomainMarkEx(domain, named("mark"));
        nvtxMarkEx(NULL);
        levels[3] = nvtxDomainRangePop(domain);
        levels[4] = nvtxRangePop();
        levels[5] = nvtxRangePop();
        levels[6] = nvtxRangePop();
        for (int level = 0; !i && level < 7; level++)
            printf("%d ", levels[level]);
    }
    nvtxRangeId_t first = nvtxRangeStartA("request");
    nvtxRangeId_t second = nvtxRangeStartEx(named("request"));
    pthread_t thread;
    pthread_create(&thread, NULL, end_elsewhere, &first);
    pthread_join(thread, NULL);
    nvtxRangeEnd(second);
    nvtxRangeEnd(second);
    nvtxRangeEnd(12345);
}

/* Two domains' ranges overlap by one sleep, and each lasts two. */
static void crossing(long microseconds)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("other");
    nvtxRangePushA("first");
    usleep((useconds_t)microseconds);
    nvtxDomainRangePushEx(domain, named("second"));
    usleep((useconds_t)microseconds);
    nvtxRangePop();
    usleep((useconds_t)microseconds);
    nvtxDomainRangePop(domain);
    nvtxMarkA("after");
}

static void numbered(long steps)
{
    for (long step = 0; step < steps; step++) {
        char name[40];
        snprintf(name, sizeof name, "step %ld", step);
        nvtxRangePushA(name);
        nvtxRangePushA("work");
        if (steps < 1000)
            usleep(500);
        nvtxRangePop();
        nvtxRangePop();
    }
    nvtxMarkA("last name");
}

static void deep(long depth)
{
    for (long i = 0; i < depth; i++)
        nvtxRangePushA("level");
    for (long i = 0; i < depth; i++)
        nvtxRangePop();
    nvtxMarkA("after");
}

SCENARIO_MAIN(SCENARIO(every_call), SCENARIO(crossing), SCENARIO(numbered), SCENARIO(deep))
