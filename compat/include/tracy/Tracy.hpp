/* Tracy's C++ macros, on zonetop's client. docs/tracy.md lists those that differ. */
#ifndef ZONETOP_TRACY_HPP
#define ZONETOP_TRACY_HPP

#include "../client/TracyLock.hpp"
#include "../client/TracyScoped.hpp"
#include "../common/TracyColor.hpp"
#include "../common/TracySystem.hpp"

/* Zones. */

#define ZT_TRACY_ZONE_(zone, name, constant, color, depth, active)                                 \
    ZT_TRACY_(tracy::ScopedZone zone(ZT_TRACY_BEGIN_(name, constant, color, depth, active)))

#define ZoneNamed(zone, active) ZoneNamedNCS(zone, nullptr, 0, 0, active)
#define ZoneNamedN(zone, name, active) ZoneNamedNCS(zone, name, 0, 0, active)
#define ZoneNamedC(zone, color, active) ZoneNamedNCS(zone, nullptr, color, 0, active)
#define ZoneNamedNC(zone, name, color, active) ZoneNamedNCS(zone, name, color, 0, active)
#define ZoneNamedS(zone, depth, active) ZoneNamedNCS(zone, nullptr, 0, depth, active)
#define ZoneNamedNS(zone, name, depth, active) ZoneNamedNCS(zone, name, 0, depth, active)
#define ZoneNamedCS(zone, color, depth, active) ZoneNamedNCS(zone, nullptr, color, depth, active)
#define ZoneNamedNCS(zone, name, color, depth, active)                                             \
    ZT_TRACY_ZONE_(zone, name, 1, color, depth, active)

/* The client copies every name, so a function's can be remembered even if it is to be unloaded. */
#define ZoneTransient(zone, active) ZoneNamed(zone, active)
#define ZoneTransientS(zone, depth, active) ZoneNamedS(zone, depth, active)
#define ZoneTransientN(zone, name, active) ZT_TRACY_ZONE_(zone, name, 0, 0, 0, active)
#define ZoneTransientNC(zone, name, color, active) ZT_TRACY_ZONE_(zone, name, 0, color, 0, active)
#define ZoneTransientNS(zone, name, depth, active) ZT_TRACY_ZONE_(zone, name, 0, 0, depth, active)

/* These share one variable, by which ZoneText and its like find the innermost. */
#define ZoneScoped ZoneScopedNCS(nullptr, 0, 0)
#define ZoneScopedN(name) ZoneScopedNCS(name, 0, 0)
#define ZoneScopedC(color) ZoneScopedNCS(nullptr, color, 0)
#define ZoneScopedNC(name, color) ZoneScopedNCS(name, color, 0)
#define ZoneScopedS(depth) ZoneScopedNCS(nullptr, 0, depth)
#define ZoneScopedNS(name, depth) ZoneScopedNCS(name, 0, depth)
#define ZoneScopedCS(color, depth) ZoneScopedNCS(nullptr, color, depth)
#ifdef ZT_TRACY_ENABLED_
// clang-format off
#define ZoneScopedNCS(name, color, depth)                                                          \
    _Pragma("GCC diagnostic push")                                                                 \
    _Pragma("GCC diagnostic ignored \"-Wshadow\"")                                                 \
    ZoneNamedNCS(___tracy_scoped_zone, name, color, depth, true);                                  \
    _Pragma("GCC diagnostic pop")
// clang-format on
#else
#define ZoneScopedNCS(name, color, depth)
#endif

#define ZoneTextV(zone, text, size) ZT_TRACY_((zone).Text(text, size))
#define ZoneTextVF(zone, ...) ZT_TRACY_(ZT_TRACY_FORMAT_((zone).zt_context(), __VA_ARGS__))
#define ZoneNameV(zone, text, size) ZT_TRACY_((zone).Name(text, size))
#define ZoneNameVF(zone, ...) ZoneTextVF(zone, __VA_ARGS__)
#define ZoneColorV(zone, color) ZT_TRACY_((zone).Color(color))
#define ZoneValueV(zone, value) ZT_TRACY_((zone).Value(value))
#define ZoneIsActiveV(zone) ZT_TRACY_OR_((zone).IsActive(), false)

#define ZoneText(text, size) ZoneTextV(___tracy_scoped_zone, text, size)
#define ZoneTextF(...) ZoneTextVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneName(text, size) ZoneNameV(___tracy_scoped_zone, text, size)
#define ZoneNameF(...) ZoneNameVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneColor(color) ZoneColorV(___tracy_scoped_zone, color)
#define ZoneValue(value) ZoneValueV(___tracy_scoped_zone, value)
#define ZoneIsActive ZoneIsActiveV(___tracy_scoped_zone)

/* Frames and sections. */

#define FrameMark FrameMarkNamed("frame")
#define FrameMarkNamed(name) ZT_TRACY_FRAME_(zt_frame, name)
#define FrameMarkStart(name) ZT_TRACY_FRAME_(zt_frame_start, name)
#define FrameMarkEnd(name) FrameMarkNamed(name)
#define FrameImage(image, width, height, offset, flip)                                             \
    ZT_TRACY_IMAGE_(image, width, height, offset, flip)

#define TracySectionEnter(...) TracySectionEnterCategory(0, __VA_ARGS__)
#define TracySectionEnterCategory(category, ...)                                                   \
    ZT_TRACY_OR_(((void)(category), tracy::zt_sections::enter(ZT_TRACY_SITE_(), __VA_ARGS__)), 0)
#define TracySectionLeave(id) ZT_TRACY_(tracy::zt_sections::leave(id))
#define TracySectionSetup(...) ZT_TRACY_(tracy::zt_ignore(__VA_ARGS__))

/* Locks. */

#define LockableBase(type) ZT_TRACY_OR_(tracy::Lockable<type>, type)
#define SharedLockableBase(type) ZT_TRACY_OR_(tracy::SharedLockable<type>, type)
#define TracyLockable(type, lock) TracyLockableN(type, lock, #type " " #lock)
#define TracySharedLockable(type, lock) TracySharedLockableN(type, lock, #type " " #lock)
#define TracyLockableN(type, lock, name) LockableBase(type) lock ZT_TRACY_({name})
#define TracySharedLockableN(type, lock, name) SharedLockableBase(type) lock ZT_TRACY_({name})
#define LockMark(lock) (void)(lock)
#define LockableName(lock, name, size) ZT_TRACY_((lock).CustomName(name, size))

/* Plots and messages. */

#define TracyPlot(name, value) ZT_TRACY_PLOT_(name, value)
#define TracyPlotConfig(name, type, step, fill, color)                                             \
    ZT_TRACY_PLOT_CONFIG_(name, type, step, fill, color)

#define TracyMessage(text, size) ZT_TRACY_MESSAGE_(text, size, 0, 0)
#define TracyMessageC(text, size, color) ZT_TRACY_MESSAGE_(text, size, color, 0)
#define TracyMessageS(text, size, depth) ZT_TRACY_MESSAGE_(text, size, 0, depth)
#define TracyMessageCS(text, size, color, depth) ZT_TRACY_MESSAGE_(text, size, color, depth)
#define TracyMessageL(text) ZT_TRACY_LITERAL_(text, 0, 0)
#define TracyMessageLC(text, color) ZT_TRACY_LITERAL_(text, color, 0)
#define TracyMessageLS(text, depth) ZT_TRACY_LITERAL_(text, 0, depth)
#define TracyMessageLCS(text, color, depth) ZT_TRACY_LITERAL_(text, color, depth)
#define TracyLogString(severity, color, depth, ...)                                                \
    ZT_TRACY_((tracy::zt_ignore(severity, color, depth), tracy::zt_log(__VA_ARGS__)))
#define TracyAppInfo(text, size) TracyMessage(text, size)

/* Memory. */

#define TracyAlloc(pointer, size) TracyAllocS(pointer, size, 0)
#define TracyAllocS(pointer, size, depth) TracyAllocNS(pointer, size, depth, "heap")
#define TracyAllocN(pointer, size, pool) TracyAllocNS(pointer, size, 0, pool)
#define TracyAllocNS(pointer, size, depth, pool) ZT_TRACY_ALLOC_(pointer, size, depth, pool)
#define TracyFree(pointer) TracyFreeS(pointer, 0)
#define TracyFreeS(pointer, depth) TracyFreeNS(pointer, depth, "heap")
#define TracyFreeN(pointer, pool) TracyFreeNS(pointer, 0, pool)
#define TracyFreeNS(pointer, depth, pool) ZT_TRACY_FREE_(pointer, depth, pool)
#define TracyMemoryDiscard(pool) TracyMemoryDiscardS(pool, 0)
#define TracyMemoryDiscardS(pool, depth) ZT_TRACY_SKIP_(depth, ZT_FREE_ALL(pool))

#define TracySecureAlloc TracyAlloc
#define TracySecureAllocS TracyAllocS
#define TracySecureAllocN TracyAllocN
#define TracySecureAllocNS TracyAllocNS
#define TracySecureFree TracyFree
#define TracySecureFreeS TracyFreeS
#define TracySecureFreeN TracyFreeN
#define TracySecureFreeNS TracyFreeNS
#define TracySecureMemoryDiscard TracyMemoryDiscard
#define TracySecureMemoryDiscardS TracyMemoryDiscardS

/* Fibers. */

#define TracyFiberEnter(name) ZT_TRACY_(zt_fiber_enter(name))
#define TracyFiberEnterHint(name, group) ZT_TRACY_SKIP_(group, zt_fiber_enter(name))
#define TracyFiberLeave ZT_TRACY_(zt_fiber_leave())

/* The profiler itself. */

#define TracyIsConnected ZT_TRACY_OR_((zt_watched() != 0), false)
#define TracyIsStarted ZT_TRACY_OR_(true, false)
#define TracyNoop ZT_TRACY_NONE_(0)
#define TracySetProgramName(name) ZT_TRACY_NONE_(name)
#define TracySourceCallbackRegister(callback, data) ZT_TRACY_SKIP_(callback, (void)(data))
#define TracyParameterRegister(callback, data) ZT_TRACY_SKIP_(callback, (void)(data))
#define TracyParameterSetup(index, name, type, value)                                              \
    ZT_TRACY_(((void)(index), (void)(name), (void)(type), (void)(value)))
#define TracyParamTypeInt 0
#define TracyParamTypeBool 1
#define TracyParamTypeTrigger 2

#endif
