/*
 * Preloaded by --memory: wraps malloc and its kin, which C++'s new calls too.
 *
 * Every byte has the same small chance of being drawn, and an allocation is reported if one of its
 * bytes is. So large ones always are, and sums are unbiased whatever the sizes.
 */
#include <malloc.h>
#include <math.h>
#include <stdlib.h>

#include "libclient/allocations.h"
#include "libclient/layout.h"
#include "transport/clock.h"

#define WRAPPED(X)                                                                                 \
    X(malloc)                                                                                      \
    X(calloc)                                                                                      \
    X(realloc)                                                                                     \
    X(free)                                                                                        \
    X(aligned_alloc)                                                                               \
    X(memalign)                                                                                    \
    X(posix_memalign)                                                                              \
    X(valloc)
#include "libclient/wrappers/next.h"

#define SET_BITS 16
#define WAYS 8 /* a cache line */

static __thread struct {
    uint64_t left; /* bytes until the next draw */
    uint64_t random;
    bool inside;
} self __attribute__((tls_model("initial-exec")));

/* The live allocations that were drawn, by hash. Most frees look only at the count. Those of a set
 * that has overflowed are all reported, and the publisher ignores any that it does not know. */
static _Atomic uint8_t counts[1U << SET_BITS];
static _Alignas(64) const void *_Atomic sets[1U << SET_BITS][WAYS];
#define OVERFLOWED 0x80

static bool ready;

__attribute__((constructor)) static void on_load(void)
{
    ready = true;
}

static inline size_t set_of(const void *pointer)
{
    return (uintptr_t)pointer * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SET_BITS);
}

static bool replace(size_t set, const void *old, const void *fresh)
{
    for (int way = 0; way < WAYS; way++)
        if (sets[set][way] == old &&
            atomic_compare_exchange_strong(&sets[set][way], &(const void *){old}, fresh))
            return true;
    return false;
}

static void report_alloc(const void *pointer, size_t size)
{
    self.inside = true;
    if (zt_sampled_alloc(pointer, size)) {
        if (replace(set_of(pointer), NULL, pointer))
            counts[set_of(pointer)]++;
        else
            counts[set_of(pointer)] |= OVERFLOWED;
    }
    self.inside = false;
}

/* Returns whether it had been drawn. */
static __attribute__((noinline)) bool report_free(const void *pointer)
{
    bool found = pointer && replace(set_of(pointer), pointer, NULL);
    counts[set_of(pointer)] -= found;
    if ((found || counts[set_of(pointer)] & OVERFLOWED) && pointer && !self.inside) {
        self.inside = true;
        zt_sampled_free(pointer);
        self.inside = false;
    }
    return found;
}

static uint64_t draw_gap(void)
{
    self.random = self.random * 6364136223846793005U + 1442695040888963407U;
    return (uint64_t)(-log((double)((self.random >> 11) + 1) * 0x1p-53) * ALLOC_SAMPLE_BYTES);
}

static __attribute__((noinline)) void draw(const void *pointer, size_t size)
{
    if (!ready || self.inside)
        return;
    if (!self.random) {
        self.random = (uint64_t)clock_now() * UINT64_C(0x9e3779b97f4a7c15) + (uintptr_t)&self;
        if ((self.left = draw_gap()) > size) {
            self.left -= size + 1;
            return;
        }
    }
    self.left = draw_gap();
    if (pointer)
        report_alloc(pointer, size);
}

static inline void *allocated(void *pointer, size_t size)
{
    if (ZT_LIKELY_(self.left > size))
        self.left -= size + 1;
    else
        draw(pointer, size);
    return pointer;
}

static inline bool freeing(const void *pointer)
{
    return !ZT_LIKELY_(!atomic_load_explicit(&counts[set_of(pointer)], memory_order_relaxed)) &&
           report_free(pointer);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
#define ALLOCATE(name, parameters, arguments, bytes)                                               \
    ZT_API_ void *name parameters                                                                  \
    {                                                                                              \
        __typeof__(name) *next = NEXT(name);                                                       \
        return next ? allocated(next arguments, bytes) : NULL;                                     \
    }

ALLOCATE(malloc, (size_t size), (size), size)
ALLOCATE(calloc, (size_t count, size_t size), (count, size), (count * size))
ALLOCATE(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATE(memalign, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATE(valloc, (size_t size), (size), size)

ZT_API_ int posix_memalign(void **made, size_t alignment, size_t size)
{
    int error = NEXT(posix_memalign)(made, alignment, size);
    if (!error)
        allocated(*made, size);
    return error;
}

/* The free is told first, as another thread may be given the address at once. */
ZT_API_ void *realloc(void *old, size_t size)
{
    bool drawn = freeing(old);
    void *fresh = NEXT(realloc)(old, size);
    if (!fresh && size && drawn)
        report_alloc(old, malloc_usable_size(old));
    return allocated(fresh, size);
}

ZT_API_ void free(void *pointer)
{
    __typeof__(free) *next = NEXT(free);
    freeing(pointer);
    if (next)
        next(pointer);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
