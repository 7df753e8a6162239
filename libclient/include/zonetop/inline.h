/*
 * The hot path behind <zonetop.h>. Nothing here is for direct use, but all of it is compiled into
 * programs, so these layouts are fixed for as long as the soname is.
 *
 * A thread always keeps its stack of open zones. While watched it also counts each call, either in
 * a slot or by writing an event: one word, the clock's low 48 bits above a 16-bit tag.
 */
#ifndef ZONETOP_INLINE_H
#define ZONETOP_INLINE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ZT_API_ __attribute__((visibility("default")))
#define ZT_INLINE_ static inline __attribute__((always_inline))
#define ZT_LIKELY_(condition) __builtin_expect(!!(condition), 1)
#define ZT_LOAD_(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define ZT_STORE_(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)

#define ZT_DEPTH_LIMIT_ 256U
#define ZT_BLOCK_WORDS_ 4094U
#define ZT_TAG_END_ 0xfe00U /* plus the depth that the stack returns to */
#define ZT_UNREGISTERED_ 0xffffffffU

struct zt_site {
    uint32_t id;
    uint32_t line;
    const char *file;
};

/* One site on one thread. */
struct zt_slot {
    uint64_t skipped; /* calls that wrote no event */
    uint64_t next;    /* skip calls until `skipped` reaches this */
    uint32_t rate;    /* time 1 call in this many; 0 before the first call */
    uint32_t applied;
    uint32_t weight;
    uint32_t reserved;
};

struct zt_block {
    struct zt_block *next;
    uint64_t used;
    uint64_t words[ZT_BLOCK_WORDS_];
};

struct zt_track {
    uint32_t depth;
    uint32_t known;      /* how much of the stack the ring has been told of */
    uint32_t site_limit; /* number of slots */
    uint32_t watched;
    uint32_t word_limit;   /* a zone may begin inline while the block has used fewer words */
    uint32_t inline_depth; /* zones from this depth on may end inline */
    struct zt_slot *slots;
    struct zt_block *block;
    uint16_t stack[ZT_DEPTH_LIMIT_];
};

/* Never null. The default TLS model would cost a call in a shared library. */
extern ZT_API_ __thread struct zt_track *zt_current __attribute__((tls_model("initial-exec")));

ZT_API_ zt_zone zt_begin_slow(struct zt_site *site, const char *name);
ZT_API_ zt_zone zt_begin_named(struct zt_site *site, const char *name);
ZT_API_ void zt_begin_timing(uint32_t id);
ZT_API_ void zt_end_slow(uint32_t depth);
ZT_API_ void zt_text(const char *format, ...) __attribute__((format(printf, 1, 2)));
ZT_API_ void zt_value(double value);
ZT_API_ void zt_frame(struct zt_site *site, const char *name, int constant);
ZT_API_ void zt_plot(struct zt_site *site, const char *name, int constant, double value);
ZT_API_ void zt_message(const char *format, ...) __attribute__((format(printf, 1, 2)));
ZT_API_ void zt_thread(const char *name);

/* As zt_text() and zt_message(), for text that needs no formatting and no NUL. */
ZT_API_ void zt_plain_text(const char *text, size_t length);
ZT_API_ void zt_plain_message(const char *text, size_t length);

/* With `constant`, the site remembers what its name stood for. */
ZT_API_ zt_span zt_span_begin(struct zt_site *site, const char *name, int constant);
ZT_API_ void zt_span_end(zt_span *span);
ZT_API_ void zt_fiber_enter(const char *name);
ZT_API_ void zt_fiber_leave(void);
ZT_API_ void zt_alloc(struct zt_site *site, const char *pool, int constant, uint64_t address,
                      uint64_t size);
ZT_API_ void zt_free(struct zt_site *site, const char *pool, int constant, uint64_t address);
ZT_API_ void zt_free_all(struct zt_site *site, const char *pool, int constant);
ZT_API_ void zt_lock_waiting(struct zt_site *site, const char *name, int constant,
                             const volatile void *lock);
ZT_API_ void zt_lock_acquired(struct zt_site *site, const char *name, int constant,
                              const volatile void *lock);
ZT_API_ void zt_lock_abandoned(void);
ZT_API_ void zt_lock_released(const volatile void *lock);

/* For the headers that stand in for Tracy's. A frame that was started ends at its next mark. */
ZT_API_ void zt_frame_start(struct zt_site *site, const char *name, int constant);
ZT_API_ void zt_lock_rename(struct zt_site *site, const char *name);
ZT_API_ int zt_watched(void);

ZT_INLINE_ uint64_t zt_counter(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return 0; /* no zone begins or ends inline */
#endif
}

ZT_INLINE_ void zt_append(struct zt_block *block, uint64_t used, uint64_t ticks, uint32_t tag)
{
    block->words[used] = ticks << 16 | tag;
    /* Pairs with the publisher's acquiring load of `used`, which then sees the word. */
    __atomic_store_n(&block->used, used + 1, __ATOMIC_RELEASE);
}

/* Needs a slot for `id` and room on the stack. */
ZT_INLINE_ zt_zone zt_push(struct zt_track *track, uint32_t id, uint32_t depth)
{
    zt_zone zone = {depth};
    ZT_STORE_(track->stack[depth], (uint16_t)id);
    ZT_STORE_(track->depth, depth + 1);
    if (ZT_LIKELY_(!ZT_LOAD_(track->watched)))
        return zone;

    struct zt_slot *slot = &track->slots[id];
    uint64_t skipped = slot->skipped;
    if (ZT_LIKELY_(skipped < ZT_LOAD_(slot->next))) {
        ZT_STORE_(slot->skipped, skipped + 1);
        return zone;
    }
    struct zt_block *block = track->block;
    uint64_t used = block->used;
    if (ZT_LIKELY_(ZT_LOAD_(slot->rate) == 1 && track->known == depth &&
                   used < track->word_limit)) {
        track->known = depth + 1;
        zt_append(block, used, zt_counter(), id);
    } else {
        zt_begin_timing(id);
    }
    return zone;
}

ZT_INLINE_ zt_zone zt_begin(struct zt_site *site, const char *name)
{
    struct zt_track *track = zt_current;
    uint32_t id = ZT_LOAD_(site->id);
    uint32_t depth = track->depth;
    if (ZT_LIKELY_(id < track->site_limit && depth < ZT_DEPTH_LIMIT_))
        return zt_push(track, id, depth);
    return zt_begin_slow(site, name);
}

/* A begin always leaves room in its block for every end that may follow, so none can be lost. */
ZT_INLINE_ void zt_end(zt_zone zone)
{
    /* Looked up again, so that a child forked inside the zone never writes its parent's ring. */
    struct zt_track *track = zt_current;
    if (!ZT_LIKELY_(zone.depth < track->depth))
        return;
    ZT_STORE_(track->depth, zone.depth);
    if (ZT_LIKELY_(zone.depth >= track->known))
        return;
    if (ZT_LIKELY_(zone.depth >= track->inline_depth)) {
        uint64_t ticks = zt_counter();
        track->known = zone.depth;
        zt_append(track->block, track->block->used, ticks, ZT_TAG_END_ + zone.depth);
    } else {
        zt_end_slow(zone.depth);
    }
}

ZT_INLINE_ void zt_end_scope(const zt_zone *zone)
{
    zt_end(*zone);
}

/* A literal with nothing to format. */
#define ZT_FIRST_(first, ...) (first)
#define ZT_PLAIN_(format) (__builtin_constant_p(format) && zt_is_plain(format))

ZT_INLINE_ int zt_is_plain(const char *format)
{
    return format && !__builtin_strchr(format, '%');
}

ZT_INLINE_ void zt_literal(const char *text)
{
    zt_plain_message(text, text ? __builtin_strlen(text) : 0);
}

#define ZT_SITE_()                                                                                 \
    __extension__({                                                                                \
        static struct zt_site zt_site_ = {ZT_UNREGISTERED_, __LINE__, __FILE__};                   \
        &zt_site_;                                                                                 \
    })

#define ZT_PASTE_(a, b) a##b
#define ZT_UNIQUE_(counter) ZT_PASTE_(zt_scope_, counter)
#define ZT_SCOPED_(begin)                                                                          \
    const zt_zone ZT_UNIQUE_(__COUNTER__) __attribute__((cleanup(zt_end_scope), unused)) = begin

#ifdef __cplusplus
}
#endif
#endif
