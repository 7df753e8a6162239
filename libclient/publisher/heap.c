#include "libclient/publisher/heap.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "libclient/publisher/stacks.h"

#define LIVE_LIMIT (1U << 21)
#define PENDING_LIMIT (1U << 22)
#define POOL_LIMIT 256
#define HOARD_LIMIT 32768 /* past this, a pool's new places are not told apart */
#define HOARD_BUCKETS 4096

/* In a key, above the sites. */
#define KEY_SAMPLED (UINT64_C(1) << 48)
#define KEY_POOL (KEY_SAMPLED | 0xffff)

struct pool {
    uint16_t site;
    uint16_t era; /* how often it has been emptied */
    bool changed;
    uint64_t live;
    uint32_t blocks;
    uint64_t peak;
    uint64_t flags;
};

struct hoard {
    struct hoard *next;
    struct pool *pool;
    uint64_t key; /* the event's sites */
    uint32_t number;
    bool changed;
    double calls;
    double bytes;
    double live_calls;
    double live_bytes;
    uint32_t depth;
    uint64_t spots[];
};

/* In the table of what is live, or waiting its turn. A free has no hoard, and one of a whole pool
 * no address. That leaves the pool's blocks in the table, with an old era. */
struct block {
    uint64_t address;
    uint64_t size;
    uint32_t hoard; /* its number */
    uint16_t pool;  /* its site */
    uint16_t era;
};

struct pending {
    uint64_t ticks;
    struct block block;
};

struct heap {
    struct pending *pending;
    uint32_t pending_count;
    uint32_t pending_room;
    bool unsorted;

    struct block *live; /* open addressing; a power of two long */
    uint32_t live_count;
    uint32_t old_count; /* of those, of an old era */
    uint32_t live_room;

    struct hoard **hoards; /* by number, from 1 */
    uint32_t hoard_count;
    uint32_t hoard_room;
    struct hoard *buckets[HOARD_BUCKETS];
    struct pool pools[POOL_LIMIT];
    uint32_t pool_count;
    bool lossy;
};

static struct pool *find_pool(struct heap *heap, uint16_t site)
{
    struct pool *pool = heap->pools;
    while (pool < heap->pools + heap->pool_count && pool->site != site)
        pool++;
    if (pool == heap->pools + POOL_LIMIT)
        return NULL;
    heap->pool_count += pool == heap->pools + heap->pool_count;
    pool->site = site;
    return pool;
}

/* Returns its number, or 0. */
static uint32_t find_hoard(struct heap *heap, uint64_t key, const uint64_t *spots, uint32_t depth)
{
    size_t size = depth * sizeof *spots;
    struct hoard **bucket = &heap->buckets[((depth ? XXH3_64bits(spots, size) : 0) + key) *
                                                   UINT64_C(0x9e3779b97f4a7c15) >>
                                               40 &
                                           (HOARD_BUCKETS - 1)];
    for (const struct hoard *hoard = *bucket; hoard; hoard = hoard->next)
        if (hoard->key == key && hoard->depth == depth &&
            (!depth || memcmp(hoard->spots, spots, size) == 0))
            return hoard->number;
    if (heap->hoard_count >= HOARD_LIMIT && (depth > 1 || key & ~KEY_POOL))
        return find_hoard(heap, key & KEY_POOL, &(uint64_t){spot_make(CODE_LOST, 0)}, depth != 0);
    struct pool *pool = find_pool(heap, (uint16_t)key);
    struct hoard *hoard = pool && widen(&heap->hoards, &heap->hoard_room, heap->hoard_count + 2,
                                        sizeof(struct hoard *))
                              ? malloc(sizeof *hoard + size)
                              : NULL;
    if (!hoard)
        return 0;
    *hoard = (struct hoard){
        .next = *bucket, .pool = pool, .key = key, .number = ++heap->hoard_count, .depth = depth};
    if (depth)
        memcpy(hoard->spots, spots, size);
    pool->flags |= key & KEY_SAMPLED ? POOL_SAMPLED : 0;
    heap->hoards[hoard->number] = *bucket = hoard;
    return hoard->number;
}

static __attribute__((noinline)) uint32_t
find_stacked_hoard(struct feed *feed, const struct heap_event *event, uint64_t key)
{
    struct stack stack;
    struct sight sight = stacks_sight((const struct snapshot *)(event + 1),
                                      event->snapshot_words * sizeof(uint64_t));
    stacks_unwind(feed, &sight, &stack);
    return find_hoard(feed->heap, key, stack.spots, stack.count);
}

const uint64_t *heap_read(struct feed *feed, struct reader *reader, const uint64_t *word,
                          const uint64_t *end)
{
    struct heap *heap = feed->heap ? feed->heap : (feed->heap = calloc(1, sizeof *heap));
    uint64_t now = feed->timebase->now.ticks;
    for (uint32_t tag; word < end && ((tag = *word & 0xffff) == TAG_ALLOC || tag == TAG_FREE);) {
        const struct heap_event *event = (const struct heap_event *)(word + 1);
        size_t words = tag == TAG_FREE ? FREE_WORDS : ALLOC_WORDS;
        if (!heap || words > (size_t)(end - word) ||
            (words += tag == TAG_ALLOC ? event->snapshot_words : 0) > (size_t)(end - word))
            return end;
        struct pending next = {now + (uint64_t)ticks_after(*word, now),
                               {.address = event->address, .pool = event->pool}};
        if (tag == TAG_ALLOC) {
            uint64_t key = event->pool | (uint64_t)event->place << 16 |
                           (uint64_t)event->zone << 32 | (event->sampled ? KEY_SAMPLED : 0);
            next.block.size = event->size;
            next.block.hoard = words > ALLOC_WORDS ? find_stacked_hoard(feed, event, key)
                                                   : find_hoard(heap, key, NULL, 0);
        }
        word += words;
        reader->stamps++;
        reader->allocated = next.ticks;
        if ((tag == TAG_ALLOC && !next.block.hoard) ||
            (heap->pending_count == heap->pending_room &&
             (heap->pending_room >= PENDING_LIMIT ||
              !widen(&heap->pending, &heap->pending_room, heap->pending_count + 1, sizeof next)))) {
            heap->lossy = true;
            continue;
        }
        heap->unsorted |=
            heap->pending_count && heap->pending[heap->pending_count - 1].ticks > next.ticks;
        heap->pending[heap->pending_count++] = next;
        if (words > ALLOC_WORDS && encoder_size(&feed->encoder) >= ENCODER_TARGET)
            break;
    }
    return word;
}

static inline uint32_t home(const struct heap *heap, const struct block *block)
{
    return (uint32_t)((block->address + block->pool) * UINT64_C(0x9e3779b97f4a7c15) >> 32) &
           (heap->live_room - 1);
}

/* The place that has it, or else is empty. */
static inline struct block *probe(const struct heap *heap, const struct block *block)
{
    uint32_t at = home(heap, block);
    while (heap->live[at].hoard &&
           (heap->live[at].address != block->address || heap->live[at].pool != block->pool))
        at = (at + 1) & (heap->live_room - 1);
    return &heap->live[at];
}

static void vacate(struct heap *heap, struct block *place)
{
    uint32_t mask = heap->live_room - 1;
    uint32_t hole = (uint32_t)(place - heap->live);
    for (uint32_t at = (hole + 1) & mask; heap->live[at].hoard; at = (at + 1) & mask) {
        if (((at - home(heap, &heap->live[at])) & mask) >= ((at - hole) & mask)) {
            heap->live[hole] = heap->live[at];
            hole = at;
        }
    }
    heap->live[hole].hoard = 0;
    heap->live_count--;
}

static inline bool is_live(const struct heap *heap, const struct block *place)
{
    return place->hoard && place->era == heap->hoards[place->hoard]->pool->era;
}

/* Leaves out the blocks of old eras. */
static bool rebuild(struct heap *heap)
{
    struct block *old = heap->live;
    uint32_t before = heap->live_room;
    uint32_t count = heap->live_count - heap->old_count;
    uint32_t room = !before ? 1024 : 4 * count > before ? 2 * before : before;
    struct block *fresh = room <= 2 * LIVE_LIMIT ? calloc(room, sizeof *fresh) : NULL;
    if (!fresh)
        return false;
    heap->live = fresh;
    heap->live_room = room;
    heap->live_count = count;
    heap->old_count = 0;
    for (uint32_t at = 0; at < before; at++)
        if (is_live(heap, &old[at]))
            *probe(heap, &old[at]) = old[at];
    free(old);
    return true;
}

/* How many allocations a sampled one stands for: 1 over its chance, which is 1 - e^-x. The client
 * does without libm. */
static double weight_of(uint64_t size)
{
    double x = (double)(size + 1) / ALLOC_SAMPLE_BYTES;
    if (x > 16)
        return 1;
    double term = 1;
    double grown = 0; /* e^x - 1 */
    for (int power = 1; (term *= x / power) > grown * 1e-9; power++)
        grown += term;
    return 1 + 1 / grown;
}

static inline void credit(struct heap *heap, const struct block *block, int sign)
{
    struct hoard *hoard = heap->hoards[block->hoard];
    struct pool *pool = hoard->pool;
    double calls = hoard->key & KEY_SAMPLED ? weight_of(block->size) : 1;
    uint64_t bytes =
        hoard->key & KEY_SAMPLED ? (uint64_t)(calls * (double)block->size) : block->size;
    hoard->live_calls += sign * calls;
    hoard->live_bytes += sign * (double)bytes;
    hoard->changed = pool->changed = true;
    pool->blocks += (uint32_t)sign;
    pool->live += sign > 0 ? bytes : -bytes;
    if (sign < 0)
        return;
    hoard->calls += calls;
    hoard->bytes += (double)bytes;
    pool->peak = pool->live > pool->peak ? pool->live : pool->peak;
}

static void empty_pool(struct heap *heap, uint16_t site)
{
    struct pool *pool = find_pool(heap, site);
    if (!pool || !pool->blocks)
        return;
    heap->old_count += pool->blocks;
    pool->live = pool->blocks = 0;
    pool->changed = true;
    for (uint32_t number = 1; number <= heap->hoard_count; number++) {
        struct hoard *hoard = heap->hoards[number];
        if (hoard->pool == pool && hoard->live_calls) {
            hoard->live_calls = hoard->live_bytes = 0;
            hoard->changed = true;
        }
    }
    if (++pool->era % 0x8000 == 0) /* before any era comes round again */
        heap->lossy |= !rebuild(heap);
}

/* An address that is allocated again was freed without our seeing it. */
static void apply(struct heap *heap, const struct block *block)
{
    if (!block->address) {
        empty_pool(heap, block->pool);
        return;
    }
    bool room = 2 * heap->live_count < heap->live_room || rebuild(heap);
    if (!heap->live)
        return;
    struct block *place = probe(heap, block);
    if (place->hoard) {
        if (is_live(heap, place))
            credit(heap, place, -1);
        else
            heap->old_count--;
        vacate(heap, place);
        place = block->hoard ? probe(heap, block) : NULL;
    }
    heap->lossy |= block->hoard && !room;
    if (block->hoard && room) {
        credit(heap, block, 1);
        *place = *block;
        place->era = heap->hoards[block->hoard]->pool->era;
        heap->live_count++;
    }
}

/* A merge sort, which keeps a thread's events in order where its clock gave two the same time. The
 * input is a few runs that are in order already. */
static void sort(struct heap *heap)
{
    uint32_t count = heap->pending_count;
    struct pending *to = malloc(heap->pending_room * sizeof *to);
    for (uint32_t runs = 2; to && runs > 1;) {
        struct pending *from = heap->pending;
        runs = 0;
        for (uint32_t start = 0, end; start < count; start = end, runs++) {
            uint32_t middle = start + 1;
            while (middle < count && from[middle - 1].ticks <= from[middle].ticks)
                middle++;
            for (end = middle + (middle < count);
                 end < count && from[end - 1].ticks <= from[end].ticks;)
                end++;
            for (uint32_t at = start, left = start, right = middle; at < end; at++)
                to[at] =
                    from[right == end || (left < middle && from[left].ticks <= from[right].ticks)
                             ? left++
                             : right++];
        }
        heap->pending = to;
        to = from;
    }
    heap->unsorted = !to;
    free(to);
}

void heap_settle(struct feed *feed, bool final)
{
    struct heap *heap = feed->heap;
    if (!heap)
        return;
    uint64_t until = final ? UINT64_MAX : feed->timebase->now.ticks;
    EACH_READER(feed, reader) {
        uint64_t reached =
            reader->allocated > reader->reached.ticks ? reader->allocated : reader->reached.ticks;
        until = !reader->emptied && reached < until ? reached : until;
        heap->lossy |= reader_track(feed, reader)->lost_allocations != reader->lost_allocations;
    }
    if (heap->unsorted)
        sort(heap);
    uint32_t due = 0;
    for (; due < heap->pending_count && heap->pending[due].ticks < until; due++)
        apply(heap, &heap->pending[due].block);
    heap->pending_count -= due;
    if (due)
        memmove(heap->pending, heap->pending + due, heap->pending_count * sizeof *heap->pending);
}

static uint64_t whole(double value)
{
    return value > 0 && value < 0x1p63 ? (uint64_t)(value + 0.5) : 0;
}

void heap_write(struct feed *feed, bool all)
{
    struct heap *heap = feed->heap;
    for (uint32_t i = 0; heap && i < heap->pool_count; i++) {
        struct pool *pool = &heap->pools[i];
        uint64_t flags =
            pool->flags | (heap->lossy ? POOL_LOSSY : 0) | (feed->late ? POOL_LATE : 0);
        if (all || pool->changed || flags != pool->flags)
            feed_write(feed, &(struct record){.kind = RECORD_POOL,
                                              .fields = POOL_FIELDS,
                                              .field = {[POOL_SITE] = pool->site,
                                                        [POOL_LIVE] = pool->live,
                                                        [POOL_PEAK] = pool->peak,
                                                        [POOL_FLAGS] = flags}});
        pool->flags = all ? pool->flags : flags;
        pool->changed &= all;
    }
    for (uint32_t number = 1; heap && number <= heap->hoard_count; number++) {
        struct hoard *hoard = heap->hoards[number];
        if (all || hoard->changed)
            feed_write(feed,
                       &(struct record){.kind = RECORD_HOARD,
                                        .fields = HOARD_FIELDS,
                                        .field = {[HOARD_NUMBER] = number,
                                                  [HOARD_POOL] = (uint16_t)hoard->key,
                                                  [HOARD_PLACE] = (uint16_t)(hoard->key >> 16),
                                                  [HOARD_ZONE] = (uint16_t)(hoard->key >> 32),
                                                  [HOARD_CALLS] = whole(hoard->calls),
                                                  [HOARD_BYTES] = whole(hoard->bytes),
                                                  [HOARD_LIVE_CALLS] = whole(hoard->live_calls),
                                                  [HOARD_LIVE_BYTES] = whole(hoard->live_bytes)},
                                        .text = (const char *)hoard->spots,
                                        .length = hoard->depth * sizeof *hoard->spots});
        hoard->changed &= all;
    }
}

void heap_close(struct feed *feed)
{
    struct heap *heap = feed->heap;
    if (!heap)
        return;
    while (heap->hoard_count)
        free(heap->hoards[heap->hoard_count--]);
    free(heap->hoards);
    free(heap->pending);
    free(heap->live);
    free(heap);
    feed->heap = NULL;
}
