/*
 * zonetop: instrumentation for C11 and C++11. See zonetop(3).
 *
 * There is nothing to initialise and nothing can fail: no macro exits, prints or changes errno.
 * All may be used from any thread, but not from a signal handler. Define ZONETOP_DISABLE to compile
 * them away, with nothing to link; their arguments are then not evaluated.
 *
 * A name is any C string, copied at once. A string literal is looked up once; any other string is
 * hashed on every call. Names and messages are cut at 16 KiB. Past 61,438 names in a process, or
 * 256 open zones on a thread, calls are counted under "(other)".
 */
#ifndef ZONETOP_H
#define ZONETOP_H

#include <stdint.h>

/* An open zone. It belongs to the thread that began it. */
typedef struct zt_zone {
    uint32_t depth;
} zt_zone;

/* An open span. Any thread may end it. */
typedef struct zt_span {
    int64_t start;
    uint32_t site; /* 0 once it has ended */
    uint32_t row;
} zt_span;

#ifndef ZONETOP_DISABLE

#include "zonetop/inline.h"

/* A zone from here to the end of the scope. */
#define ZT_ZONE(name) ZT_SCOPED_(ZT_BEGIN(name))

/* The same, named after the enclosing function. */
#define ZT_FUNCTION() ZT_SCOPED_(zt_begin(ZT_SITE_(), __func__))

/* Begins a zone and returns it. ZT_END also ends any zone that was left open inside it. */
#define ZT_BEGIN(name)                                                                             \
    (__builtin_constant_p(name) ? zt_begin(ZT_SITE_(), name) : zt_begin_named(ZT_SITE_(), name))
#define ZT_END(zone) zt_end(zone)

/* Attach printf-style text, or a number, to this call of the innermost open zone. */
#define ZT_TEXT(...) zt_text(__VA_ARGS__)
#define ZT_VALUE(value) zt_value(value)

/* Ends one frame and begins the next. Each name is a series of its own. */
#define ZT_FRAME() ZT_FRAME_NAMED("frame")
#define ZT_FRAME_NAMED(name) zt_frame(ZT_SITE_(), name, __builtin_constant_p(name))

/* Adds a point to a plot. */
#define ZT_PLOT(name, value) zt_plot(ZT_SITE_(), name, __builtin_constant_p(name), value)

/* Adds a printf-style line to the log. */
#define ZT_MESSAGE(...)                                                                            \
    (ZT_PLAIN_(ZT_FIRST_(__VA_ARGS__, 0)) ? zt_literal(ZT_FIRST_(__VA_ARGS__, 0))                  \
                                          : zt_message(__VA_ARGS__))

/* Names the calling thread, in up to 63 bytes. */
#define ZT_THREAD(name) zt_thread(name)

/* A span is for a request: spans may overlap, and end in any order. ZT_SPAN_END takes a variable,
 * and does nothing the second time. */
#define ZT_SPAN_BEGIN(name) zt_span_begin(ZT_SITE_(), name, __builtin_constant_p(name))
#define ZT_SPAN_END(span) zt_span_end(&(span))

/* Until the thread leaves it, its zones are those of the fiber of that name. */
#define ZT_FIBER_ENTER(name) zt_fiber_enter(name)
#define ZT_FIBER_LEAVE() zt_fiber_leave()

/* Give ZT_ALLOC after allocating and ZT_FREE before freeing, on any thread. Each pool has addresses
 * of its own. A null pointer is ignored. */
#define ZT_ALLOC(pointer, size) ZT_ALLOC_NAMED("heap", pointer, size)
#define ZT_FREE(pointer) ZT_FREE_NAMED("heap", pointer)
#define ZT_ALLOC_NAMED(pool, pointer, size)                                                        \
    zt_alloc(ZT_SITE_(), pool, __builtin_constant_p(pool), (uintptr_t)(pointer), size)
#define ZT_FREE_NAMED(pool, pointer)                                                               \
    zt_free(ZT_SITE_(), pool, __builtin_constant_p(pool), (uintptr_t)(pointer))

/* Frees all that a pool holds, as when an arena is reset. */
#define ZT_FREE_ALL(pool) zt_free_all(ZT_SITE_(), pool, __builtin_constant_p(pool))

/* For a lock of any kind, known by its address; <zonetop/locks.h> has those of pthreads. Give
 * WAITING before a wait, which ACQUIRED or ABANDONED ends, and RELEASED just before unlocking.
 * Locks of one name share their figures. */
#define ZT_LOCK_WAITING(lock, name)                                                                \
    zt_lock_waiting(ZT_SITE_(), name, __builtin_constant_p(name), lock)
#define ZT_LOCK_ACQUIRED(lock, name)                                                               \
    zt_lock_acquired(ZT_SITE_(), name, __builtin_constant_p(name), lock)
#define ZT_LOCK_ABANDONED() zt_lock_abandoned()
#define ZT_LOCK_RELEASED(lock) zt_lock_released(lock)

#else

static inline zt_zone zt_no_zone_(void)
{
    zt_zone none = {0};
    return none;
}

static inline zt_span zt_no_span_(void)
{
    zt_span none = {0, 0, 0};
    return none;
}

static inline void zt_no_text_(const char *format, ...)
{
    (void)format;
}

#define ZT_UNUSED_(expression) ((void)(0 ? ((void)(expression), 0) : 0))
#define ZT_ZONE(name) ZT_UNUSED_(name)
#define ZT_FUNCTION() ((void)0)
#define ZT_BEGIN(name) (ZT_UNUSED_(name), zt_no_zone_())
#define ZT_END(zone) ZT_UNUSED_(zone)
#define ZT_TEXT(...) ZT_UNUSED_(zt_no_text_(__VA_ARGS__))
#define ZT_VALUE(value) ZT_UNUSED_(value)
#define ZT_FRAME() ((void)0)
#define ZT_FRAME_NAMED(name) ZT_UNUSED_(name)
#define ZT_PLOT(name, value) (ZT_UNUSED_(name), ZT_UNUSED_(value))
#define ZT_MESSAGE(...) ZT_UNUSED_(zt_no_text_(__VA_ARGS__))
#define ZT_THREAD(name) ZT_UNUSED_(name)
#define ZT_SPAN_BEGIN(name) (ZT_UNUSED_(name), zt_no_span_())
#define ZT_SPAN_END(span) ZT_UNUSED_(span)
#define ZT_FIBER_ENTER(name) ZT_UNUSED_(name)
#define ZT_FIBER_LEAVE() ((void)0)
#define ZT_ALLOC(pointer, size) (ZT_UNUSED_(pointer), ZT_UNUSED_(size))
#define ZT_FREE(pointer) ZT_UNUSED_(pointer)
#define ZT_ALLOC_NAMED(pool, pointer, size) (ZT_UNUSED_(pool), ZT_ALLOC(pointer, size))
#define ZT_FREE_NAMED(pool, pointer) (ZT_UNUSED_(pool), ZT_FREE(pointer))
#define ZT_FREE_ALL(pool) ZT_UNUSED_(pool)
#define ZT_LOCK_WAITING(lock, name) (ZT_UNUSED_(lock), ZT_UNUSED_(name))
#define ZT_LOCK_ACQUIRED(lock, name) (ZT_UNUSED_(lock), ZT_UNUSED_(name))
#define ZT_LOCK_ABANDONED() ((void)0)
#define ZT_LOCK_RELEASED(lock) ZT_UNUSED_(lock)

#endif
#endif
