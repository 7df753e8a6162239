/* Allocations of known size and fate. With ZONETOP_DISABLE it only calls malloc. */
#include "scenario.h"
#include "spin.h"

/* NOLINTBEGIN(clang-analyzer-unix.Malloc, performance-no-int-to-ptr) */

static void *volatile latest;

static OWN_FRAME void leak(size_t size)
{
    latest = malloc(size);
    ZT_ALLOC(latest, size); /* the leaking line */
}

static OWN_FRAME void churn(size_t size)
{
    latest = malloc(size);
    ZT_ALLOC(latest, size);
    ZT_FREE(latest);
    free(latest);
}

static OWN_FRAME void leaks(long count)
{
    for (long i = 0; i < count; i++) {
        ZT_ZONE("request");
        leak(1000);
        churn(3000);
    }
}

/* Two pools use the same addresses. */
static void pools(long count)
{
    for (long i = 1; i <= count; i++) {
        ZT_ALLOC_NAMED("textures", (void *)i, 100);
        ZT_ALLOC_NAMED("meshes", (void *)i, 7);
    }
    for (long i = 1; i <= count; i++)
        ZT_FREE_NAMED("textures", (void *)i);
    ZT_FREE_NAMED("meshes", (void *)(count + 1));
    ZT_ALLOC_NAMED("meshes", NULL, 1);
}

/* Addresses recur in some rounds and not in others. */
static void arena(long rounds)
{
    ZT_ALLOC_NAMED("other", (void *)1, 5);
    for (long round = 0; round < rounds; round++) {
        ZT_FREE_ALL("arena");
        ZT_FREE_NAMED("arena", (void *)1);
        for (long i = 1; i <= 3; i++)
            ZT_ALLOC_NAMED("arena", (void *)(round % 3 ? 8 * round + i : i), 10);
    }
}

static _Atomic long passed;

static void *consume(void *count)
{
    for (long i = 0; i < *(long *)count; i++) {
        while (!passed)
            sched_yield();
        ZT_FREE((void *)passed);
        passed = 0;
    }
    return NULL;
}

/* One address, allocated on one thread and freed on another. */
static void handover(long count)
{
    pthread_t thread;
    pthread_create(&thread, NULL, consume, &count);
    for (long i = 0; i < count; i++) {
        ZT_ALLOC((void *)64, 10);
        passed = 64;
        while (passed)
            sched_yield();
    }
    pthread_join(thread, NULL);
}

static void orders(long unused)
{
    (void)unused;
    for (long count; (count = next_order()) >= 0;)
        leaks(count);
}

/* NOLINTEND(clang-analyzer-unix.Malloc, performance-no-int-to-ptr) */

SCENARIO_MAIN(SCENARIO(leaks), SCENARIO(pools), SCENARIO(arena), SCENARIO(handover),
              SCENARIO(orders))
