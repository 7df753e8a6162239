#include "libclient/publisher/drain.h"

#include <stdlib.h>
#include <string.h>

#include "libclient/publisher/heap.h"

/* A run goes on from exactly where the last one ended, so that a zone's pieces add up to its
 * length. Drift from the real clock is made up by bending the rate, over about this long. */
#define SLEW_TIME (100.0 * MILLISECOND)

struct stepper {
    uint64_t base;       /* ticks at the start of the run */
    uint64_t reciprocal; /* 2^63 over the ticks in a step */
    uint64_t steps;      /* since then */
};

struct run {
    struct feed *feed;
    struct reader *reader;
    struct track *track;
    bool open;
    struct stepper clock;
    uint64_t unit;
    uint32_t depth;
    uint32_t inherited; /* zones from before this run that are still open */
};

static void write_opening(struct feed *feed, const struct reader *reader, const struct track *track,
                          uint64_t unit, uint32_t depth)
{
    const struct thread_label *label =
        depth > track->read_depth ? &track->label : &track->read_label;
    struct record opening = {.kind = RECORD_RUN,
                             .fields = RUN_FIELDS,
                             .field = {[RUN_TRACK] = track->number,
                                       [RUN_TID] = label->tid,
                                       [RUN_FROM] = (uint64_t)reader->reached.time,
                                       [RUN_UNIT] = unit},
                             .text = label->name,
                             .length = strnlen(label->name, THREAD_NAME_SIZE)};
    encoder_record(&feed->encoder, &opening, 0);
    for (const struct open_zone *zone = reader->stack; zone < reader->stack + depth; zone++) {
        struct record open = {.kind = RECORD_OPEN,
                              .fields = OPEN_FIELDS,
                              .field = {[OPEN_SITE] = zone->site,
                                        [OPEN_WEIGHT] = zone->weight,
                                        [OPEN_START] = (uint64_t)zone->start,
                                        [OPEN_PARENT] = !zone->childless}};
        encoder_record(&feed->encoder, &open, 0);
    }
}

static void open_run(struct run *run, uint64_t word)
{
    const struct timebase *timebase = run->feed->timebase;
    struct instant *reached = &run->reader->reached;
    uint64_t first = timebase->now.ticks + (uint64_t)ticks_after(word, timebase->now.ticks);
    int64_t time = timebase_time(timebase, first);
    int64_t drift = timebase_time(timebase, reached->ticks) - reached->time;
    if (!run->depth || llabs(drift) > MILLISECOND) {
        *reached = (struct instant){first, time > reached->time ? time : reached->time};
        drift = 0;
    }
    /* Start on a step, so that dividing by the step loses nothing. */
    int64_t step = (int64_t)timebase->step;
    run->clock.base = first - (uint64_t)((int64_t)(first - reached->ticks) / step * step);
    run->unit =
        (uint64_t)((double)step * timebase->rate * (1 + (double)drift / SLEW_TIME) * 0x1p32);
    run->clock.steps = 0;
    run->inherited = run->depth;
    run->open = true;
    run->track->read_depth = run->depth;
    write_opening(run->feed, run->reader, run->track, run->unit, run->depth);

    uint64_t *lag = &run->feed->status[STATUS_LAG];
    if (timebase->now.time - time > (int64_t)*lag)
        *lag = (uint64_t)(timebase->now.time - time);
    if (time < run->reader->window_start)
        run->reader->window_start = time;
}

static int64_t run_time(const struct run *run, uint64_t steps)
{
    return run->reader->reached.time + (int64_t)((unsigned __int128)steps * run->unit >> 32);
}

static void close_run(struct run *run)
{
    if (!run->open)
        return;
    encoder_record(&run->feed->encoder, &(struct record){.kind = RECORD_RUN_END}, 0);
    struct reader *reader = run->reader;
    for (uint32_t depth = run->inherited; depth < run->depth; depth++)
        reader->stack[depth].start = run_time(run, (uint64_t)reader->stack[depth].start);
    reader->reached =
        (struct instant){run->clock.base + run->clock.steps * run->feed->timebase->step,
                         run_time(run, run->clock.steps)};
    run->track->read_depth = run->depth;
    run->open = false;
}

/* Steps from the previous event to this one. Never negative, whatever the clock did. */
static inline uint64_t advance(struct stepper *clock, uint64_t word)
{
    int64_t ticks = ticks_after(word, clock->base);
    uint64_t steps = (uint64_t)((unsigned __int128)(uint64_t)ticks * clock->reciprocal >> 63);
    uint64_t before = clock->steps;
    if (__builtin_expect(ticks < 0 || steps < before, 0))
        return 0;
    clock->steps = steps;
    return steps - before;
}

/* Handles plain begins and ends, which are nearly everything, with all state in registers.
 * Returns the first word that is anything else. */
static __attribute__((noinline)) const uint64_t *read_zones(struct run *run, const uint64_t *word,
                                                            const uint64_t *end)
{
    struct reader *reader = run->reader;
    struct zone_columns zones = run->feed->encoder.zones;
    struct stepper clock = run->clock;
    struct usage *usage = reader->usage;
    uint32_t sites = reader->sites < SITE_LIMIT ? reader->sites : SITE_LIMIT;
    uint32_t depth = run->depth;
    const uint64_t *start = word;
    for (; word < end; word++) {
        uint64_t event = *word;
        uint32_t tag = event & 0xffff;
        if (tag < sites && depth < DEPTH_LIMIT) {
            encoder_put_op(&zones, OP_SITE + tag, advance(&clock, event));
            reader->stack[depth++] =
                (struct open_zone){(uint16_t)tag, false, 1, (int64_t)clock.steps};
            usage[tag].written++;
        } else if (tag == ZT_TAG_END_ + depth - 1 && depth > run->inherited) {
            encoder_put_op(&zones, OP_END, advance(&clock, event));
            depth--;
        } else {
            break;
        }
    }
    reader->stamps += (uint64_t)(word - start);
    run->feed->encoder.zones = zones;
    run->feed->encoder.events += (uint32_t)(word - start + depth - run->depth) / 2;
    run->clock = clock;
    run->depth = depth;
    return word;
}

static bool reach(struct run *run, uint64_t site)
{
    return site < SITE_LIMIT && reader_reach(run->feed, run->reader, (uint32_t)site);
}

static size_t read_record(struct run *run, const uint64_t *word, size_t available)
{
    uint64_t sizes = word[1];
    struct record record = {
        .kind = (uint32_t)(*word & 0xff), .fields = sizes & 0xff, .length = sizes >> 8};
    size_t words = record_words(record.fields, record.length);
    struct record_traits traits = record_traits(record.kind);
    if (record.fields > RECORD_FIELDS || words > available || traits.rank == RANK_NONE)
        return available;
    memcpy(record.field, word + 2, record.fields * sizeof *word);
    record.text = (const char *)(word + 2 + record.fields);
    encoder_record(&run->feed->encoder, &record, advance(&run->clock, *word));
    if (traits.counted && reach(run, record.field[0]))
        run->reader->usage[record.field[0]].written++;
    return words;
}

/* Handles one event of any kind and returns its size. Nonsense costs the rest of the block. */
static size_t read_event(struct run *run, const uint64_t *word, size_t available)
{
    struct encoder *encoder = &run->feed->encoder;
    uint32_t tag = *word & 0xffff;
    run->reader->stamps++;
    if (tag >= ZT_TAG_END_) {
        for (; run->depth > tag - ZT_TAG_END_; run->depth--)
            encoder_put_op(&encoder->zones, OP_END, advance(&run->clock, *word));
        run->inherited = run->depth < run->inherited ? run->depth : run->inherited;
        return 1;
    }
    if (tag >= TAG_RECORD && available >= 2)
        return read_record(run, word, available);
    bool weighted = tag == TAG_WEIGHTED && available >= 2;
    uint32_t site = weighted ? word[1] & 0xffff : tag;
    if (run->depth == DEPTH_LIMIT || !reach(run, site))
        return available;
    uint32_t weight = weighted ? (uint32_t)(word[1] >> 16) : 1;
    encoder_begin(encoder, site, weight, advance(&run->clock, *word));
    if (run->depth)
        run->reader->stack[run->depth - 1].childless = false;
    run->reader->stack[run->depth++] =
        (struct open_zone){(uint16_t)site, weight > 1, weight, (int64_t)run->clock.steps};
    run->reader->usage[site].written += weight != 0;
    return weighted ? 2 : 1;
}

/* Returns the first word not read, which is `end` unless the batch filled up. */
static const uint64_t *read_words(struct run *run, const uint64_t *word, const uint64_t *end)
{
    while (word < end && encoder_size(&run->feed->encoder) < ENCODER_TARGET) {
        if ((*word & 0xffff) == TAG_THREAD && (size_t)(end - word) >= LABEL_WORDS) {
            close_run(run);
            memcpy(&run->track->read_label, word + 1, sizeof(struct thread_label));
            word += LABEL_WORDS;
            continue;
        }
        if ((*word & 0xffff) == TAG_ALLOC || (*word & 0xffff) == TAG_FREE) {
            word = heap_read(run->feed, run->reader, word, end);
            continue;
        }
        if (!run->open)
            open_run(run, *word);
        const uint64_t *next = run->depth && run->reader->stack[run->depth - 1].childless
                                   ? word
                                   : read_zones(run, word, end);
        word = next > word ? next : word + read_event(run, word, (size_t)(end - word));
    }
    return word;
}

static void note_fill(struct feed *feed, const struct track *track, const struct zt_block *block)
{
    uint64_t blocks = track->blocks_begun - track->blocks_read;
    uint64_t words = blocks > 1 ? blocks * ZT_BLOCK_WORDS_ : ZT_LOAD_(block->used);
    double fill = 8e6 * (double)(words - track->read_word) / feed->header->setting[SETTING_BUFFER];
    if (fill > (double)feed->status[STATUS_FILL])
        feed->status[STATUS_FILL] = fill < 1e6 ? (uint64_t)fill : 1000000;
}

bool drain_ring(struct feed *feed, struct reader *reader, uint64_t *words)
{
    struct track *track = reader_track(feed, reader);
    if (!track->read_block)
        track->read_block = atomic_load_explicit(&track->first, memory_order_acquire);
    struct run run = {.feed = feed,
                      .reader = reader,
                      .track = track,
                      .clock.reciprocal =
                          (UINT64_C(1) << 63) / feed->timebase->step + (feed->timebase->step > 1),
                      .depth = track->read_depth < DEPTH_LIMIT ? track->read_depth : DEPTH_LIMIT};
    uint64_t last_block = track->blocks_begun;
    bool empty = !track->read_block;
    for (const struct zt_block *block;
         (block = feed_at(feed, (uintptr_t)track->read_block, sizeof *block));) {
        if (!run.open)
            note_fill(feed, track, block);
        /* `next` first: if it is set, the `used` loaded after it is final. Both pair with the
         * thread's releasing stores. */
        struct zt_block *next = __atomic_load_n(&block->next, __ATOMIC_ACQUIRE);
        uint64_t used = __atomic_load_n(&block->used, __ATOMIC_ACQUIRE);
        empty = false;
        if (feed->announced && feed_site_after(feed, feed->last_site))
            break; /* these events may use a name that has yet to be sent */
        used = used < ZT_BLOCK_WORDS_ ? used : ZT_BLOCK_WORDS_;
        uint64_t from = track->read_word < used ? track->read_word : used;
        uint64_t to =
            (uint64_t)(read_words(&run, block->words + from, block->words + used) - block->words);
        *words += to - from;
        track->read_word = (uint32_t)to;
        empty = to == used && !next;
        if (to < used || !next || track->blocks_read + 1 >= last_block)
            break;
        track->read_block = next;
        track->read_word = 0;
        /* Pairs with the thread's acquiring load before it reuses the block. */
        atomic_store_explicit(&track->blocks_read, track->blocks_read + 1, memory_order_release);
    }
    close_run(&run);
    return empty;
}

/* Tells one untimed call of a site from the next. Never 0. */
static uint32_t sight(const struct feed *feed, const struct track *track, uint32_t site)
{
    const struct zt_slot *slot = NULL;
    if (site < __atomic_load_n(&track->hot.site_limit, __ATOMIC_ACQUIRE))
        slot = feed_at(feed, (uintptr_t)(ZT_LOAD_(track->hot.slots) + site), sizeof *slot);
    return (uint32_t)(((slot ? ZT_LOAD_(slot->skipped) << 16 : 0) | site) *
                          UINT64_C(0x9e3779b97f4a7c15) >>
                      32) |
           1;
}

/* A thread may be stuck in zones that were never timed: it began them before anyone watched, or
 * they were not sampled. Adds those that were on its own stack at the last look too, and returns
 * the depth. */
static uint32_t add_stuck_zones(struct feed *feed, struct reader *reader, const struct track *track,
                                uint32_t known)
{
    uint32_t depth = ZT_LOAD_(track->hot.depth);
    uint32_t stuck = known;
    for (uint32_t level = 0;
         level < DEPTH_LIMIT && (level < depth || reader->sights[level] || level < known);
         level++) {
        uint16_t site = ZT_LOAD_(track->hot.stack[level]);
        uint32_t before = reader->sights[level];
        reader->sights[level] = level < depth ? sight(feed, track, site) : 0;
        if (level == stuck && before && before == reader->sights[level])
            reader->stack[stuck++] = (struct open_zone){.site = site};
    }
    return stuck;
}

void drain_idle(struct feed *feed, struct reader *reader, struct instant until)
{
    const struct track *track = reader_track(feed, reader);
    uint32_t known = track->read_depth < DEPTH_LIMIT ? track->read_depth : DEPTH_LIMIT;
    uint32_t depth = add_stuck_zones(feed, reader, track, known);
    if (!known && reader->reached.time < reader->looked)
        reader->reached.time = reader->looked;
    if (until.time < reader->reached.time)
        until = reader->reached;
    if (depth || reader->showed_stuck) {
        write_opening(feed, reader, track, UINT64_C(1) << 32, depth);
        encoder_record(&feed->encoder, &(struct record){.kind = RECORD_RUN_END},
                       (uint64_t)(until.time - reader->reached.time));
        reader->reached = until;
    }
    reader->showed_stuck = depth > known;
    reader->looked = until.time;
}
