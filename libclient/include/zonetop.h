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
#define ZT_MESSAGE(...) zt_message(__VA_ARGS__)

/* Names the calling thread, in up to 63 bytes. */
#define ZT_THREAD(name) zt_thread(name)

#else

static inline zt_zone zt_no_zone_(void)
{
    zt_zone none = {0};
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

#endif
#endif
