#include "trace/pools.h"

#include <math.h>

#include "trace/tables.h"
#include "trace/walk.h"

void pools_init(struct pools *pools)
{
    *pools = (struct pools){INTERNED(struct pool, live), INTERNED(struct hoard, pool)};
}

void pools_clear(struct pools *pools)
{
    interned_clear(&pools->all);
    interned_clear(&pools->hoards);
}

void pools_archive(struct archive *archive, struct pools *pools, const struct sizes *sizes)
{
    interned_archive(archive, &pools->all);
    interned_archive(archive, &pools->hoards);
    EACH_ITEM(pools->all.items, struct pool, pool)
        archive_require(archive, pool->process < sizes->processes && pool->name < sizes->names &&
                                     pool->step > 0 && pool->bin_count <= CURVE_BINS &&
                                     llabs(pool->start / 4) <= TIME_LIMIT);
    EACH_ITEM(pools->hoards.items, struct hoard, hoard)
        archive_require(archive, hoard->pool < pools->all.items->len &&
                                     index_or_none(hoard->place, sizes->names) &&
                                     index_or_none(hoard->zone, sizes->names) &&
                                     index_or_none(hoard->node, sizes->nodes));
}

static uint32_t find_pool(const struct walk *walk, uint64_t site, int64_t time)
{
    return tables_intern(walk->trace, &walk->trace->pools.all,
                         &(struct pool){.process = walk->source->is.process,
                                        .name = walk_site(walk, site)->name,
                                        .start = time,
                                        .step = LOOK_INTERVAL});
}

static void halve(struct pool *pool)
{
    for (size_t bin = 0; bin < CURVE_BINS; bin++)
        pool->bins[bin] =
            2 * bin < CURVE_BINS ? fmaxf(pool->bins[2 * bin], pool->bins[2 * bin + 1]) : 0;
    pool->bin_count = (pool->bin_count + 1) / 2;
    pool->step *= 2;
}

static void add_level(struct pool *pool, const uint64_t *field, int64_t time)
{
    int64_t since = MAX(time - pool->start, 0);
    while (since / pool->step >= CURVE_BINS)
        halve(pool);
    uint64_t bin = (uint64_t)(since / pool->step);
    for (; pool->bin_count < bin; pool->bin_count++)
        pool->bins[pool->bin_count] = (float)pool->live;
    pool->bins[bin] =
        fmaxf(pool->bins[bin],
              (float)(field[POOL_PEAK] > pool->peak ? field[POOL_PEAK] : field[POOL_LIVE]));
    pool->bin_count = MAX(pool->bin_count, bin + 1);
    pool->live = field[POOL_LIVE];
    pool->peak = MAX(pool->peak, field[POOL_PEAK]);
    pool->flags = field[POOL_FLAGS];
}

static void add_hoard(const struct walk *walk, const struct record *record, uint32_t pool)
{
    struct trace *trace = walk->trace;
    const uint64_t *field = record->field;
    struct hoard hoard = {
        .source = walk->source->is.id,
        .number = field[HOARD_NUMBER],
        .pool = pool,
        .place = field[HOARD_PLACE] ? walk_site(walk, field[HOARD_PLACE])->name : NONE,
        .zone = field[HOARD_ZONE] ? walk_site(walk, field[HOARD_ZONE])->name : NONE,
        .node = record->length ? stacks_node(trace, walk->source, record) : NONE,
        .calls = (double)field[HOARD_CALLS],
        .bytes = (double)field[HOARD_BYTES],
        .live_calls = (double)field[HOARD_LIVE_CALLS],
        .live_bytes = (double)field[HOARD_LIVE_BYTES]};
    uint32_t index = tables_intern(trace, &trace->pools.hoards, &hoard);
    if (index != NONE)
        g_array_index(trace->pools.hoards.items, struct hoard, index) = hoard;
}

bool pools_add_record(const struct walk *walk, const struct record *record, int64_t time)
{
    if (record->kind != RECORD_POOL && record->kind != RECORD_HOARD)
        return false;
    uint32_t pool =
        find_pool(walk, record->field[record->kind == RECORD_POOL ? POOL_SITE : HOARD_POOL], time);
    if (pool != NONE && record->kind == RECORD_POOL)
        add_level(&g_array_index(walk->trace->pools.all.items, struct pool, pool), record->field,
                  time);
    else if (pool != NONE)
        add_hoard(walk, record, pool);
    return true;
}

void pools_forget_source(struct pools *pools, uint64_t source)
{
    EACH_ITEM(pools->hoards.items, struct hoard, hoard)
        if (hoard->source == source)
            hoard->calls = hoard->bytes = hoard->live_calls = hoard->live_bytes = 0;
}

double pool_live(const struct pool *pool, int64_t from, int64_t to)
{
    double most = 0;
    for (int64_t bin = MAX(from - pool->start, 0) / pool->step;
         to > pool->start && bin <= (to - pool->start - 1) / pool->step; bin++) {
        if ((uint64_t)bin >= pool->bin_count)
            return fmax(most, (double)pool->live);
        most = fmax(most, pool->bins[bin]);
    }
    return most;
}
