/*
 * What the C and the C++ macros for Tracy's source share. Nothing named zt_ or ZT_ is for direct
 * use. See docs/tracy.md.
 */
#ifndef ZONETOP_TRACY_BRIDGE_H
#define ZONETOP_TRACY_BRIDGE_H

#include <stddef.h>
#include <stdint.h>

#ifndef TracyFunction
#define TracyFunction __func__
#endif
#ifndef TracyFile
#define TracyFile __FILE__
#endif
#ifndef TracyLine
#define TracyLine __LINE__
#endif

#if !defined(TRACY_ENABLE) || defined(ZONETOP_DISABLE)

/* Arguments vanish unread, as they may name things that exist only under TRACY_ENABLE. */
#define ZT_TRACY_(...)
#define ZT_TRACY_OR_(on, off) off

#else

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zonetop.h>

#define ZT_TRACY_ENABLED_
#define ZT_TRACY_(...) __VA_ARGS__
#define ZT_TRACY_OR_(on, off) on

#ifndef TRACY_CALLSTACK
#define TRACY_CALLSTACK 0
#endif
#ifndef TracyConcat
#define TracyConcat(a, b) ZT_PASTE_(a, b)
#endif

struct ___tracy_c_zone_context {
    uint32_t id; /* the zone's depth */
    int32_t active;
};

#define ZT_TRACY_SITE_()                                                                           \
    __extension__({                                                                                \
        static struct zt_site zt_site_ = {ZT_UNREGISTERED_, TracyLine, TracyFile};                 \
        &zt_site_;                                                                                 \
    })

ZT_INLINE_ const char *zt_tracy_either(const char *name, const char *otherwise)
{
    return name ? name : otherwise;
}

ZT_INLINE_ struct ___tracy_c_zone_context zt_tracy_begin(struct zt_site *site, const char *name,
                                                         const char *function, int constant,
                                                         int active)
{
    struct ___tracy_c_zone_context zone = {0, active};
    name = zt_tracy_either(name, function);
    if (active)
        zone.id = (constant ? zt_begin(site, name) : zt_begin_named(site, name)).depth;
    return zone;
}

/* For a place that has no site of its own, and so is looked up on every call. */
static inline struct ___tracy_c_zone_context zt_tracy_begin_at(const char *name,
                                                               const char *function,
                                                               const char *file, uint32_t line,
                                                               int active)
{
    struct zt_site site = {ZT_UNREGISTERED_, line, zt_tracy_either(file, "")};
    return zt_tracy_begin(&site, name, function, 0, active);
}

ZT_INLINE_ void zt_tracy_end(struct ___tracy_c_zone_context zone)
{
    zt_zone own = {zone.id};
    if (zone.active)
        zt_end(own);
}

/* Text and values go to the innermost zone, so those meant for another must be dropped. */
ZT_INLINE_ int zt_tracy_innermost(struct ___tracy_c_zone_context zone)
{
    return zone.active && zone.id + 1 == zt_current->depth;
}

ZT_INLINE_ void zt_tracy_text(struct ___tracy_c_zone_context zone, const char *text, size_t size)
{
    if (zt_tracy_innermost(zone))
        zt_plain_text(text, size);
}

ZT_INLINE_ void zt_tracy_value(struct ___tracy_c_zone_context zone, uint64_t value)
{
    if (zt_tracy_innermost(zone))
        zt_value((double)value);
}

/* A place given by strings that need not end in a NUL. */
struct zt_tracy_place {
    uint32_t line;
    char name[256];
    char file[256];
};

static inline void zt_tracy_copy(char *copy, size_t room, const char *text, size_t size)
{
    size = !text ? 0 : size < room ? size : room - 1;
    if (size)
        memcpy(copy, text, size);
    copy[size] = 0;
}

static inline void zt_tracy_place_set(struct zt_tracy_place *place, uint32_t line, const char *file,
                                      size_t file_size, const char *function, size_t function_size,
                                      const char *name, size_t name_size)
{
    place->line = line;
    zt_tracy_copy(place->file, sizeof place->file, file, file_size);
    zt_tracy_copy(place->name, sizeof place->name, name_size ? name : function,
                  name_size ? name_size : function_size);
}

static inline void *zt_tracy_allocate(size_t size)
{
    int error = errno;
    void *block = calloc(1, size);
    errno = error;
    return block;
}

#endif

/* An argument that has no meaning here is still evaluated, so that its variables stay in use. */
#define ZT_TRACY_SKIP_(ignored, ...) ZT_TRACY_(((void)(ignored), __VA_ARGS__))
#define ZT_TRACY_NONE_(ignored) ZT_TRACY_((void)(ignored))

#define ZT_TRACY_BEGIN_(name, constant, color, depth, active)                                      \
    ((void)(color), (void)(depth),                                                                 \
     zt_tracy_begin(ZT_TRACY_SITE_(), name, TracyFunction, constant, (active) ? 1 : 0))
#define ZT_TRACY_FORMAT_(zone, ...) (zt_tracy_innermost(zone) ? zt_text(__VA_ARGS__) : (void)0)

#define ZT_TRACY_FRAME_(mark, name)                                                                \
    ZT_TRACY_(mark(ZT_TRACY_SITE_(), zt_tracy_either(name, "frame"), __builtin_constant_p(name)))
#define ZT_TRACY_IMAGE_(image, width, height, offset, flip)                                        \
    ZT_TRACY_(((void)(image), (void)(width), (void)(height), (void)(offset), (void)(flip)))

#define ZT_TRACY_PLOT_(name, value) ZT_TRACY_(ZT_PLOT(name, (double)(value)))
#define ZT_TRACY_PLOT_CONFIG_(name, type, step, fill, color)                                       \
    ZT_TRACY_(((void)(name), (void)(type), (void)(step), (void)(fill), (void)(color)))

#define ZT_TRACY_MESSAGE_(text, size, color, depth)                                                \
    ZT_TRACY_(((void)(color), (void)(depth), zt_plain_message(text, size)))
#define ZT_TRACY_LITERAL_(text, color, depth)                                                      \
    ZT_TRACY_(((void)(color), (void)(depth), zt_literal(text)))

#define ZT_TRACY_ALLOC_(pointer, size, depth, pool)                                                \
    ZT_TRACY_SKIP_(depth, zt_alloc(ZT_TRACY_SITE_(), pool, __builtin_constant_p(pool),             \
                                   (uintptr_t)(pointer), size))
#define ZT_TRACY_FREE_(pointer, depth, pool) ZT_TRACY_SKIP_(depth, ZT_FREE_NAMED(pool, pointer))

#endif
