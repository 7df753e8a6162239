/* Written for Tracy's C API. It mentions nothing of zonetop's. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include <tracy/TracyC.h>

static char arena[4096];

static void by_function(void)
{
    TracyCZone(plain, 1);
    TracyCZoneEnd(plain);
    TracyCZoneC(coloured, 0xff0000, 1);
    TracyCZoneEnd(coloured);
    TracyCZoneS(stacked, 8, 1);
    TracyCZoneEnd(stacked);
    TracyCZoneCS(both, 0xff0000, 8, 1);
    TracyCZoneEnd(both);
}

static void zones(void)
{
    TracyCZoneN(outer, "outer", 1);
    for (int i = 0; i < 10; i++) {
        TracyCZoneNC(even, "even", 0x00ff00, i % 2 == 0);
        TracyCZoneNS(inner, "inner", 8, 1);
        TracyCZoneEnd(inner);
        TracyCZoneEnd(even);
    }
    TracyCZoneNCS(inactive, "inactive", 0x0000ff, 8, 0);
    TracyCZoneText(inactive, "dropped", 7);
    TracyCZoneEnd(inactive);
    TracyCZoneText(outer, "text and more", 4);
    TracyCZoneTextF(outer, "text %d", 2);
    TracyCZoneName(outer, "name and more", 4);
    TracyCZoneNameF(outer, "name %d", 2);
    TracyCZoneValue(outer, 4242);
    TracyCZoneColor(outer, 0x123456);
    by_function();
    // clang-format off
    TracyCZoneN(bare, "no semicolons", 1)
    TracyCZoneEnd(bare)
    TracyCZoneEnd(outer)
    // clang-format on
}

static void made_at_run_time(void)
{
#ifdef TRACY_ENABLE
    for (size_t size = 7; size < 9; size++) {
        uint64_t place = ___tracy_alloc_srcloc_name(1, "a.lua", 5, "f", 1, "scripted!", size, 0);
        TracyCZoneEnd(___tracy_emit_zone_begin_alloc(place, 1));
    }
    uint64_t place = ___tracy_alloc_srcloc(2, "a.lua", 5, "function!", 8, 0);
    TracyCZoneEnd(___tracy_emit_zone_begin_alloc_callstack(place, 8, 1));
    static const struct ___tracy_source_location_data fixed = {"fixed", "f", "a.c", 3, 0};
    ___tracy_emit_zone_end(___tracy_emit_zone_begin(&fixed, 1));
#endif
}

static void frames_and_plots(void)
{
    TracyCPlotConfig("double", TracyPlotFormatMemory, 0, 1, 0);
    for (int i = 0; i < 4; i++) {
        TracyCFrameMark;
        TracyCFrameMarkNamed("named");
        TracyCFrameMarkStart("apart");
        TracyCFrameMarkEnd("apart");
        TracyCFrameImage(arena, 4, 4, 0, 0);
        TracyCPlot("double", i + 0.5);
        TracyCPlotF("float", (float)i);
        TracyCPlotI("integer", -i);
    }
    TracyCFrameMarkStart("once");
    TracyCFrameMarkEnd("once");
}

static void messages(void)
{
    TracyCAppInfo("info!", 4);
    TracyCMessage("1!", 1);
    TracyCMessageC("2!", 1, 0xff);
    TracyCMessageS("3!", 1, 8);
    TracyCMessageCS("4!", 1, 0xff, 8);
    TracyCMessageL("5%s");
    TracyCMessageLC("6", 0xff);
    TracyCMessageLS("7", 8);
    TracyCMessageLCS("8", 0xff, 8);
}

static void memory(void)
{
    TracyCAlloc(arena, 1);
    TracyCAllocS(arena + 1, 2, 8);
    TracyCSecureAlloc(arena + 3, 4);
    TracyCSecureAllocS(arena + 7, 8, 8);
    TracyCAlloc(arena + 15, 16);
    TracyCAllocN(arena, 100, "pool");
    TracyCAllocNS(arena + 100, 200, 8, "pool");
    TracyCSecureAllocN(arena + 300, 400, "pool");
    TracyCSecureAllocNS(arena + 700, 800, 8, "pool");
    TracyCFree(arena);
    TracyCFreeS(arena + 1, 8);
    TracyCSecureFree(arena + 3);
    TracyCSecureFreeS(arena + 7, 8);
    TracyCFreeN(arena, "pool");
    TracyCFreeNS(arena + 100, 8, "pool");
    TracyCSecureFreeN(arena + 300, "pool");
    TracyCSecureFreeNS(arena + 700, 8, "pool");
    TracyCAllocN(arena, 1, "pool");
    TracyCMemoryDiscard("pool");
    TracyCMemoryDiscardS("pool", 8);
}

/* Only the marks are made, so that who waits for whom is certain. */
TracyCLockCtx exclusive;
TracyCSharedLockCtx shared;

static void *contend(void *unused)
{
    TracyCSetThreadName("contender");
    TracyCLockBeforeLock(exclusive);
    TracyCLockAfterTryLock(exclusive, 0);
    TracyCSharedLockBeforeSharedLock(shared);
    TracyCSharedLockAfterSharedLock(shared);
    TracyCSharedLockAfterSharedUnlock(shared);
    TracyCSharedLockBeforeLock(shared);
    TracyCSharedLockAfterTryLock(shared, 0);
    return unused;
}

static void locks(void)
{
    TracyCLockAnnounce(exclusive);
    TracyCSharedLockAnnounce(shared);
    TracyCSharedLockCustomName(shared, "shared!", 6);
    for (int i = 0; i < 2; i++) {
        TracyCLockBeforeLock(exclusive);
        TracyCLockAfterLock(exclusive);
        TracyCLockMark(exclusive);
    }
    TracyCSharedLockAfterTrySharedLock(shared, 1);
    pthread_t thread;
    pthread_create(&thread, NULL, contend, NULL);
    pthread_join(thread, NULL);
    TracyCSharedLockAfterSharedUnlock(shared);
    TracyCLockAfterUnlock(exclusive);
    TracyCLockAfterUnlock(exclusive);
    TracyCSharedLockBeforeLock(shared);
    TracyCSharedLockAfterLock(shared);
    TracyCSharedLockMark(shared);
    TracyCSharedLockAfterUnlock(shared);
    TracyCLockTerminate(exclusive);
    TracyCSharedLockTerminate(shared);
}

TracyCZoneCtx migrant;

static void *resume(void *unused)
{
    TracyCFiberEnter("fiber");
    TracyCZoneEnd(migrant);
    TracyCFiberLeave;
    return unused;
}

static void fibers(void)
{
    TracyCFiberEnter("fiber");
    TracyCZoneN(begun, "migrant", 1);
#ifdef TRACY_ENABLE
    migrant = begun;
#endif
    TracyCFiberLeave;
    pthread_t thread;
    pthread_create(&thread, NULL, resume, NULL);
    pthread_join(thread, NULL);
}

int main(void)
{
    memset(arena, 0, sizeof arena);
    TracyCBeginSamplingProfiling();
    zones();
    made_at_run_time();
    frames_and_plots();
    messages();
    memory();
    fibers();
    locks();
    TracyCEndSamplingProfiling();
    printf("started %d connected %d\n", TracyCIsStarted, TracyCIsConnected);
    return 0;
}
