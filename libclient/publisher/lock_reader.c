#include "libclient/publisher/lock_reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libclient/publisher/stacks.h"

/* After this long, a wait is told of while it lasts. */
#define LONG_WAIT (100 * MILLISECOND)

/* NULL if the thread has taken none. */
static struct locks *locks_of(const struct feed *feed, struct reader *reader)
{
    struct locks *locks =
        feed_at(feed, (uintptr_t)reader_track(feed, reader)->locks, sizeof *locks);
    if (locks && !reader->lock_sums)
        reader->lock_sums = calloc(LOCK_SUMS_LIMIT, sizeof *reader->lock_sums);
    return reader->lock_sums ? locks : NULL;
}

void lock_reader_skip(struct feed *feed, struct reader *reader)
{
    struct locks *locks = locks_of(feed, reader);
    for (uint32_t i = 0; locks && i < locks->sums_count && i < LOCK_SUMS_LIMIT; i++) {
        ZT_STORE_(locks->sums[i].longest, 0);
        reader->lock_sums[i] = locks->sums[i];
    }
}

static void write_lock(struct feed *feed, struct record *record, const struct lock_sums *sums,
                       uint32_t waiter, uint32_t holder)
{
    uint64_t lock = sums->key.lock;
    uint64_t *field = record->field;
    field[LOCK_SITE] = lock < SITE_LIMIT ? lock : 0;
    field[LOCK_ADDRESS] = field[LOCK_SITE] || lock == sums->taken ? 0 : lock;
    field[LOCK_VARIABLE] = field[LOCK_ADDRESS] ? stacks_data_spot(feed, lock) : 0;
    field[LOCK_TAKEN] = field[LOCK_SITE] ? 0 : stacks_code_spot(feed, sums->taken - 1);
    field[LOCK_WAITER] = waiter;
    field[LOCK_HOLDER] = holder;

    char names[2][THREAD_NAME_SIZE] = {"", ""};
    for (int i = 0; i < 2; i++)
        if (field[LOCK_WAITER + i] && field[LOCK_WAITER + i] != TID_VARIOUS)
            feed_name_thread(feed, (uint32_t)field[LOCK_WAITER + i], names[i]);
    char text[sizeof names];
    record->text = text;
    record->length =
        waiter ? (size_t)snprintf(text, sizeof text, "%s%c%s", names[0], 0, names[1]) : 0;
    feed_write(feed, record);
    record->text = NULL;
}

static uint64_t nanoseconds(const struct feed *feed, uint64_t ticks)
{
    return (uint64_t)((double)ticks * feed->timebase->rate);
}

static void write_sums(struct feed *feed, struct reader *reader, struct locks *locks, bool final)
{
    const struct costs *costs = &feed->timebase->costs;
    for (uint32_t i = 0; i < locks->sums_count && i < LOCK_SUMS_LIMIT; i++) {
        struct lock_sums *before = &reader->lock_sums[i];
        struct lock_sums now = locks->sums[i];
        uint64_t count = now.count > before->count ? now.count - before->count : 0;
        /* A wrapped call is counted for a moment before a macro around it takes it over. */
        bool unsure = now.taken && !now.key.waiter && !final;
        if (count <= unsure && now.ticks == before->ticks)
            continue;
        struct record record = {
            .kind = RECORD_LOCK,
            .fields = LOCK_FIELDS,
            .field = {[LOCK_COUNT] = count,
                      [LOCK_TIME] = nanoseconds(feed, now.ticks - before->ticks),
                      [LOCK_LONGEST] =
                          nanoseconds(feed, __atomic_exchange_n(&locks->sums[i].longest, 0,
                                                                __ATOMIC_RELAXED))}};
        write_lock(feed, &record, &now, now.key.waiter, now.key.holder);
        feed->encoder.events++;
        reader->cost += (double)count * costs->timed;
        before->count += count;
        before->ticks = now.ticks;
    }
}

/* Of a read-write lock's several holders, one that is waiting too may be part of a deadlock. */
static uint32_t find_holder(const struct feed *feed, uint64_t address)
{
    uint32_t holder = 0;
    EACH_READER(feed, reader) {
        const struct locks *locks = locks_of(feed, reader);
        if (locks && locks_hold(locks, address) && (!holder || locks->wait.address))
            holder = (uint32_t)reader_track(feed, reader)->label.tid;
    }
    return holder;
}

static void write_waiter(struct feed *feed, struct reader *reader, const struct locks *locks)
{
    uint64_t address = __atomic_load_n(&locks->wait.address, __ATOMIC_ACQUIRE);
    uint64_t since = ZT_LOAD_(locks->wait.since);
    int64_t time = feed->timebase->now.time - timebase_time(feed->timebase, since);
    if (!address || time < LONG_WAIT)
        return;
    uint32_t holder = find_holder(feed, address);
    if (ZT_LOAD_(locks->wait.address) == address && ZT_LOAD_(locks->wait.since) == since)
        write_lock(feed,
                   &(struct record){.kind = RECORD_WAITER,
                                    .fields = LOCK_COUNT,
                                    .field[LOCK_TIME] = (uint64_t)time},
                   &locks->sums[ZT_LOAD_(locks->wait.sums) % LOCK_SUMS_LIMIT],
                   (uint32_t)reader_track(feed, reader)->label.tid, holder);
}

void lock_reader_write(struct feed *feed, bool final)
{
    EACH_READER(feed, reader) {
        struct locks *locks = locks_of(feed, reader);
        if (locks)
            write_sums(feed, reader, locks, final);
        if (locks && (final || !feed->dead))
            write_waiter(feed, reader, locks);
    }
}
