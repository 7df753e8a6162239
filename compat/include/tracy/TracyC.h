/*
 * Tracy's C macros, on zonetop's client. docs/tracy.md lists those that differ.
 *
 * Those that end in a semicolon do so in Tracy too, and source may leave out its own.
 */
#ifndef ZONETOP_TRACY_C_H
#define ZONETOP_TRACY_C_H

#include "../client/zonetop_lock.h"

enum TracyPlotFormatEnum {
    TracyPlotFormatNumber,
    TracyPlotFormatMemory,
    TracyPlotFormatPercentage,
    TracyPlotFormatWatt
};

#ifndef ZT_TRACY_ENABLED_

typedef const void *TracyCZoneCtx;
typedef const void *TracyCLockCtx;

#else

typedef struct ___tracy_c_zone_context TracyCZoneCtx;
typedef struct zt_tracy_lock *TracyCLockCtx;

/* The functions by which C source begins a zone whose name or place is not a constant. */

struct ___tracy_source_location_data {
    const char *name;
    const char *function;
    const char *file;
    uint32_t line;
    uint32_t color;
};

static inline TracyCZoneCtx
___tracy_emit_zone_begin(const struct ___tracy_source_location_data *place, int32_t active)
{
    return zt_tracy_begin_at(place->name, place->function, place->file, place->line, active);
}

/* Good for one call of ___tracy_emit_zone_begin_alloc(), which frees it. */
static inline uint64_t ___tracy_alloc_srcloc_name(uint32_t line, const char *file, size_t file_size,
                                                  const char *function, size_t function_size,
                                                  const char *name, size_t name_size,
                                                  uint32_t color)
{
    struct zt_tracy_place *place = (struct zt_tracy_place *)zt_tracy_allocate(sizeof *place);
    (void)color;
    if (place)
        zt_tracy_place_set(place, line, file, file_size, function, function_size, name, name_size);
    return (uintptr_t)place;
}

static inline TracyCZoneCtx ___tracy_emit_zone_begin_alloc(uint64_t allocated, int32_t active)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the type is Tracy's
    struct zt_tracy_place *place = (struct zt_tracy_place *)(uintptr_t)allocated;
    TracyCZoneCtx zone = {0, 0};
    if (place)
        zone = zt_tracy_begin_at(place->name, NULL, place->file, place->line, active);
    free(place);
    return zone;
}

#define ___tracy_alloc_srcloc(line, file, file_size, function, function_size, color)               \
    ___tracy_alloc_srcloc_name(line, file, file_size, function, function_size, NULL, 0, color)
#define ___tracy_emit_zone_begin_callstack(place, depth, active)                                   \
    ZT_TRACY_SKIP_(depth, ___tracy_emit_zone_begin(place, active))
#define ___tracy_emit_zone_begin_alloc_callstack(allocated, depth, active)                         \
    ZT_TRACY_SKIP_(depth, ___tracy_emit_zone_begin_alloc(allocated, active))
#define ___tracy_emit_zone_end zt_tracy_end
#define ___tracy_emit_zone_text zt_tracy_text
#define ___tracy_emit_zone_name zt_tracy_text
#define ___tracy_emit_zone_value zt_tracy_value
#define ___tracy_emit_zone_color(zone, color) ZT_TRACY_SKIP_(zone, (void)(color))
#define ___tracy_startup_profiler() ((void)0)
#define ___tracy_shutdown_profiler() ((void)0)

#endif

typedef TracyCLockCtx TracyCSharedLockCtx;

/* Zones. */

#define TracyCZone(zone, active) TracyCZoneNCS(zone, NULL, 0, 0, active)
#define TracyCZoneN(zone, name, active) TracyCZoneNCS(zone, name, 0, 0, active)
#define TracyCZoneC(zone, color, active) TracyCZoneNCS(zone, NULL, color, 0, active)
#define TracyCZoneNC(zone, name, color, active) TracyCZoneNCS(zone, name, color, 0, active)
#define TracyCZoneS(zone, depth, active) TracyCZoneNCS(zone, NULL, 0, depth, active)
#define TracyCZoneNS(zone, name, depth, active) TracyCZoneNCS(zone, name, 0, depth, active)
#define TracyCZoneCS(zone, color, depth, active) TracyCZoneNCS(zone, NULL, color, depth, active)
#define TracyCZoneNCS(zone, name, color, depth, active)                                            \
    ZT_TRACY_(TracyCZoneCtx zone = ZT_TRACY_BEGIN_(name, 1, color, depth, active);)
#define TracyCZoneEnd(zone) ZT_TRACY_(zt_tracy_end(zone);)

#define TracyCZoneText(zone, text, size) ZT_TRACY_(zt_tracy_text(zone, text, size);)
#define TracyCZoneTextF(zone, ...) ZT_TRACY_(ZT_TRACY_FORMAT_(zone, __VA_ARGS__);)
#define TracyCZoneName(zone, text, size) TracyCZoneText(zone, text, size)
#define TracyCZoneNameF(zone, ...) TracyCZoneTextF(zone, __VA_ARGS__)
#define TracyCZoneColor(zone, color) ZT_TRACY_(___tracy_emit_zone_color(zone, color);)
#define TracyCZoneValue(zone, value) ZT_TRACY_(zt_tracy_value(zone, value);)

/* Frames. */

#define TracyCFrameMark TracyCFrameMarkNamed("frame")
#define TracyCFrameMarkNamed(name) ZT_TRACY_(ZT_TRACY_FRAME_(zt_frame, name);)
#define TracyCFrameMarkStart(name) ZT_TRACY_(ZT_TRACY_FRAME_(zt_frame_start, name);)
#define TracyCFrameMarkEnd(name) TracyCFrameMarkNamed(name)
#define TracyCFrameImage(image, width, height, offset, flip)                                       \
    ZT_TRACY_(ZT_TRACY_IMAGE_(image, width, height, offset, flip);)

/* Plots and messages. */

#define TracyCPlot(name, value) ZT_TRACY_(ZT_TRACY_PLOT_(name, value);)
#define TracyCPlotF(name, value) TracyCPlot(name, (float)(value))
#define TracyCPlotI(name, value) TracyCPlot(name, (int64_t)(value))
#define TracyCPlotConfig(name, type, step, fill, color)                                            \
    ZT_TRACY_(ZT_TRACY_PLOT_CONFIG_(name, type, step, fill, color);)

#define TracyCMessage(text, size) ZT_TRACY_MESSAGE_(text, size, 0, 0)
#define TracyCMessageC(text, size, color) ZT_TRACY_MESSAGE_(text, size, color, 0)
#define TracyCMessageS(text, size, depth) ZT_TRACY_MESSAGE_(text, size, 0, depth)
#define TracyCMessageCS(text, size, color, depth) ZT_TRACY_MESSAGE_(text, size, color, depth)
#define TracyCMessageL(text) ZT_TRACY_LITERAL_(text, 0, 0)
#define TracyCMessageLC(text, color) ZT_TRACY_LITERAL_(text, color, 0)
#define TracyCMessageLS(text, depth) ZT_TRACY_LITERAL_(text, 0, depth)
#define TracyCMessageLCS(text, color, depth) ZT_TRACY_LITERAL_(text, color, depth)
#define TracyCAppInfo(text, size) ZT_TRACY_(TracyCMessage(text, size);)

/* Memory. */

#define TracyCAlloc(pointer, size) TracyCAllocS(pointer, size, 0)
#define TracyCAllocS(pointer, size, depth) TracyCAllocNS(pointer, size, depth, "heap")
#define TracyCAllocN(pointer, size, pool) TracyCAllocNS(pointer, size, 0, pool)
#define TracyCAllocNS(pointer, size, depth, pool) ZT_TRACY_ALLOC_(pointer, size, depth, pool)
#define TracyCFree(pointer) TracyCFreeS(pointer, 0)
#define TracyCFreeS(pointer, depth) TracyCFreeNS(pointer, depth, "heap")
#define TracyCFreeN(pointer, pool) TracyCFreeNS(pointer, 0, pool)
#define TracyCFreeNS(pointer, depth, pool) ZT_TRACY_FREE_(pointer, depth, pool)
#define TracyCMemoryDiscard(pool) ZT_TRACY_(TracyCMemoryDiscardS(pool, 0);)
#define TracyCMemoryDiscardS(pool, depth) ZT_TRACY_SKIP_(depth, ZT_FREE_ALL(pool))

/* From older versions of Tracy. */
#define TracyCSecureAlloc(...) ZT_TRACY_(TracyCAlloc(__VA_ARGS__);)
#define TracyCSecureAllocS(...) ZT_TRACY_(TracyCAllocS(__VA_ARGS__);)
#define TracyCSecureAllocN(...) ZT_TRACY_(TracyCAllocN(__VA_ARGS__);)
#define TracyCSecureAllocNS(...) ZT_TRACY_(TracyCAllocNS(__VA_ARGS__);)
#define TracyCSecureFree(...) ZT_TRACY_(TracyCFree(__VA_ARGS__);)
#define TracyCSecureFreeS(...) ZT_TRACY_(TracyCFreeS(__VA_ARGS__);)
#define TracyCSecureFreeN(...) ZT_TRACY_(TracyCFreeN(__VA_ARGS__);)
#define TracyCSecureFreeNS(...) ZT_TRACY_(TracyCFreeNS(__VA_ARGS__);)
#define TracyCSecureMemoryDiscard TracyCMemoryDiscard
#define TracyCSecureMemoryDiscardS TracyCMemoryDiscardS

/* Locks. */

#define TracyCLockAnnounce(lock) ZT_TRACY_((lock) = zt_tracy_lock_create(TracyFunction);)
#define TracyCLockTerminate(lock) ZT_TRACY_(free(lock);)
#define TracyCLockBeforeLock(lock) ZT_TRACY_(zt_tracy_lock_before(lock, ZT_TRACY_EXCLUSIVE_);)
#define TracyCLockAfterLock(lock) TracyCLockAfterTryLock(lock, 1)
#define TracyCLockAfterTryLock(lock, acquired)                                                     \
    ZT_TRACY_(zt_tracy_lock_after(lock, ZT_TRACY_EXCLUSIVE_, acquired);)
#define TracyCLockAfterUnlock(lock) ZT_TRACY_(zt_tracy_lock_released(lock, ZT_TRACY_EXCLUSIVE_);)
#define TracyCLockMark(lock) ZT_TRACY_((void)(lock);)
#define TracyCLockCustomName(lock, name, size) ZT_TRACY_(zt_tracy_lock_rename(lock, name, size);)

#define TracyCSharedLockAnnounce TracyCLockAnnounce
#define TracyCSharedLockTerminate TracyCLockTerminate
#define TracyCSharedLockBeforeLock TracyCLockBeforeLock
#define TracyCSharedLockAfterLock TracyCLockAfterLock
#define TracyCSharedLockAfterTryLock TracyCLockAfterTryLock
#define TracyCSharedLockAfterUnlock TracyCLockAfterUnlock
#define TracyCSharedLockMark TracyCLockMark
#define TracyCSharedLockCustomName TracyCLockCustomName
#define TracyCSharedLockBeforeSharedLock(lock)                                                     \
    ZT_TRACY_(zt_tracy_lock_before(lock, ZT_TRACY_SHARED_);)
#define TracyCSharedLockAfterSharedLock(lock) TracyCSharedLockAfterTrySharedLock(lock, 1)
#define TracyCSharedLockAfterTrySharedLock(lock, acquired)                                         \
    ZT_TRACY_(zt_tracy_lock_after(lock, ZT_TRACY_SHARED_, acquired);)
#define TracyCSharedLockAfterSharedUnlock(lock)                                                    \
    ZT_TRACY_(zt_tracy_lock_released(lock, ZT_TRACY_SHARED_);)

/* Threads, fibers, and the profiler itself. */

#define TracyCSetThreadName(name) ZT_TRACY_OR_(zt_thread(name), (void)(name));
#define TracyCFiberEnter(name) ZT_TRACY_(zt_fiber_enter(name);)
#define TracyCFiberLeave ZT_TRACY_(zt_fiber_leave();)
#define TracyCIsConnected ZT_TRACY_OR_(zt_watched(), 0)
#define TracyCIsStarted ZT_TRACY_OR_(1, 0)
#define TracyCEndSamplingProfiling() ((void)0)

/* A function, so that its result may be used or not. Sampling is the viewer's to switch on. */
static inline int TracyCBeginSamplingProfiling(void)
{
    return 0;
}

#endif
