#include "libclient/publisher/stream.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "libclient/publisher/drain.h"
#include "libclient/publisher/governor.h"
#include "libclient/publisher/heap.h"
#include "libclient/publisher/lock_reader.h"
#include "libclient/publisher/sampler.h"
#include "libclient/publisher/scheduling.h"
#include "libclient/publisher/stacks.h"
#include "transport/bell.h"

/* A process with nothing to say still reports this often. */
#define QUIET_INTERVAL (500 * MILLISECOND)

static void write_process(struct feed *feed)
{
    struct utsname system;
    uname(&system);
    const struct card *card = &feed->card;
    char text[sizeof card->name + sizeof system.nodename + sizeof card->command];
    int length =
        snprintf(text, sizeof text, "%s%c%s%c%s", card->name, 0, system.nodename, 0, card->command);
    feed_write(feed,
               &(struct record){
                   .kind = RECORD_PROCESS,
                   .fields = PROCESS_FIELDS,
                   .field = {[PROCESS_IDENTITY] = card->identity,
                             [PROCESS_PID] = (uint64_t)card->pid,
                             [PROCESS_EPOCH] = (uint64_t)(clock_read(CLOCK_REALTIME) - clock_now()),
                             [PROCESS_BIAS] = (uint64_t)(feed->timebase->costs.bias * 1000)},
                   .text = text,
                   .length = (size_t)length});
}

/* Writes the names after the entry at `last`, or all if that is 0. Returns the new last one. */
static uintptr_t write_sites(struct feed *feed, uintptr_t last)
{
    for (;;) {
        const struct site_entry *entry = last ? feed_at(feed, last, sizeof *entry) : NULL;
        uint32_t previous = entry ? entry->id : 0;
        uintptr_t next = feed_site_after(feed, last);
        feed_follow_growth(feed);
        entry = feed_at(feed, next, sizeof *entry);
        uint32_t length = entry ? entry->length : 0;
        if (!entry || entry->id <= previous || length > TEXT_LIMIT + 1 + FILE_LIMIT ||
            !feed_at(feed, next, sizeof *entry + length))
            return last;
        feed_write(
            feed,
            &(struct record){
                .kind = RECORD_SITE,
                .fields = SITE_FIELDS,
                .field =
                    {[SITE_ID] = entry->id, [SITE_KIND] = entry->kind, [SITE_LINE] = entry->line},
                .text = entry->text,
                .length = length});
        last = next;
    }
}

static void write_counts(struct feed *feed, bool all)
{
    for (uint32_t site = 0; site < feed->total_count; site++) {
        struct total *total = &feed->totals[site];
        if (total->calls == (all ? 0 : total->published))
            continue;
        total->published = total->calls;
        feed_write(feed,
                   &(struct record){.kind = RECORD_COUNT,
                                    .fields = COUNT_FIELDS,
                                    .field = {[COUNT_SITE] = site, [COUNT_CALLS] = total->calls}});
    }
}

static void write_status(struct feed *feed)
{
    const char *notice = feed->header->card.notice;
    struct record record = {.kind = RECORD_STATUS,
                            .fields = STATUS_FIELDS,
                            .text = notice,
                            .length = strnlen(notice, CARD_NOTICE_SIZE)};
    memcpy(record.field, feed->status, sizeof feed->status);
    for (int i = 0; i < GPU_STATUS_FIELDS; i++)
        record.field[STATUS_GPU_STATE + i] = feed->header->gpu_status[i];
    feed_write(feed, &record);
}

void stream_echo_settings(struct feed *feed)
{
    if (!feed->announced)
        return;
    struct settings settings;
    for (int id = 0; id < SETTING_COUNT; id++)
        settings.value[id] = feed->header->setting[id];
    char text[SETTINGS_TEXT_SIZE];
    size_t length = settings_format(&settings, text);
    feed_write(feed, &(struct record){.kind = RECORD_SETTINGS, .text = text, .length = length});
}

void stream_describe(struct feed *feed, uint16_t flags)
{
    if (!feed->announced)
        return;
    feed->flags = flags;
    write_process(feed);
    write_sites(feed, 0);
    stream_echo_settings(feed);
    write_counts(feed, true);
    stacks_describe(feed);
    sampler_describe(feed);
    heap_write(feed, true);
    write_status(feed);
    if (feed->finished)
        feed_write(feed, &(struct record){.kind = RECORD_EXIT});
    feed_send(feed);
    feed->flags = 0;
}

/* Counts go in the same batch as the events that they include. */
static void write_totals(struct feed *feed)
{
    feed_follow_growth(feed);
    EACH_READER(feed, reader) {
        governor_count(feed, reader);
        governor_steer(feed, reader);
    }
    uint64_t uncounted = feed->header->uncounted;
    feed->status[STATUS_LOST] += uncounted - feed->uncounted;
    feed->uncounted = uncounted;
    feed->last_site = write_sites(feed, feed->last_site);
    write_counts(feed, false);
}

void stream_flush(struct feed *feed)
{
    if (!feed->announced || feed->finished)
        return;
    write_totals(feed);
    feed_send(feed);
}

/* Throws away what an earlier watch left in the rings and counters. */
static void skip_past(struct feed *feed)
{
    uint64_t words = 0;
    EACH_READER(feed, reader) {
        for (uint64_t before = UINT64_MAX; before != words;) {
            before = words;
            feed_follow_growth(feed);
            drain_ring(feed, reader, &words);
            encoder_close(&feed->encoder, (struct batch_header){0}, &feed->outlet->buffer);
        }
        governor_count(feed, reader);
        lock_reader_skip(feed, reader);
        reader->lost_allocations = reader_track(feed, reader)->lost_allocations;
        for (uint32_t site = 0; site < reader->sites; site++)
            reader->usage[site].calls = 0;
        for (int depth = 0; depth < DEPTH_LIMIT; depth++)
            reader->stack[depth] = (struct open_zone){.site = reader->stack[depth].site};
        reader->reached = feed->timebase->now;
        reader->window_start = reader->reached.time;
        reader->cost = reader->window_cost = 0;
        governor_steer(feed, reader);
    }
    for (uint32_t site = 0; site < feed->total_count; site++)
        feed->totals[site].calls = 0;
    heap_close(feed);
    stacks_close(feed);
    feed->hooks = feed->header->hooks;
    feed->uncounted = feed->header->uncounted;
}

void stream_watch(struct feed *feed, bool watched)
{
    if (!feed->watched && watched && !feed->finished && encoder_init(&feed->encoder)) {
        feed->watched = true;
        if (feed->card.leader)
            encoder_warm(&feed->encoder, &feed->outlet->buffer);
        timebase_advance(feed->timebase);
        feed->reported = feed->timebase->now.time;
        /* A process that has been recording since it started has nothing stale to skip. */
        if ((feed->late = feed->header->publishers++ || !feed->header->card.watched)) {
            feed->header->card.watched = false;
            feed_find_tracks(feed);
            skip_past(feed);
        }
        memset(feed->status, 0, sizeof feed->status);
    } else if (!watched) {
        feed->watched = feed->announced = false;
        feed->header->publishers += feed->header->card.watched;
        feed->last_site = 0;
        sampler_close(feed);
        heap_close(feed);
        stacks_close(feed);
        feed_forget_tracks(feed);
    }
    feed->header->card.watched = feed->watched;
    feed_find_tracks(feed);
    bell_ring(&feed->header->gpu_bell);
}

/* When a dead process was last known to be running. */
static struct instant last_sign_of_life(struct feed *feed)
{
    struct instant last = {.time = feed->header->exited};
    EACH_READER(feed, reader) {
        if (reader->reached.time > last.time)
            last = reader->reached;
    }
    return last;
}

/* That of the thread that bore the most, and of the GPU hooks and stack samples, in parts per
 * million. */
static uint64_t take_overhead(struct feed *feed, int64_t elapsed)
{
    double most = 0;
    EACH_READER(feed, reader) {
        most = reader->cost > most ? reader->cost : most;
        reader->cost = 0;
    }
    uint64_t hooks = feed->header->hooks;
    double share = (most + (double)(hooks - feed->hooks)) / (double)(elapsed + 1);
    feed->hooks = hooks;
    share += sampler_cost(feed);
    return share < 1 ? (uint64_t)(share * 1e6) : 1000000;
}

static void report(struct feed *feed)
{
    struct instant now = feed->timebase->now;
    bool final = feed->dead && feed->caught_up == now.time;
    struct instant until = final ? last_sign_of_life(feed) : now;
    EACH_READER(feed, reader) {
        if (encoder_size(&feed->encoder) >= ENCODER_TARGET)
            stream_flush(feed);
        /* A second look confirms whatever a dead thread was in. */
        for (int looks = final ? 2 : reader->emptied && !feed->dead; looks--;)
            drain_idle(feed, reader, until);
    }
    feed->status[STATUS_SAMPLED_SITES] = feed->status[STATUS_SPARSEST] = 0;
    write_totals(feed);
    heap_write(feed, false);
    lock_reader_write(feed, final);
    sampler_report(feed, final);
    if (!final && !encoder_size(&feed->encoder) && now.time - feed->reported < QUIET_INTERVAL)
        return;

    feed->status[STATUS_OVERHEAD] = take_overhead(feed, now.time - feed->reported);
    write_status(feed);
    if (final)
        feed_write(feed, &(struct record){.kind = RECORD_EXIT});
    feed_send(feed);
    feed->finished = final;
    feed->reported = now.time;
    feed->status[STATUS_OVERHEAD] = feed->status[STATUS_FILL] = feed->status[STATUS_LAG] = 0;
}

void stream_pump(struct feed *feed, bool report_due, uint64_t *words)
{
    /* Shells and other helpers that record nothing and hardly run are never mentioned. */
    if (!feed->announced &&
        (feed->header->card.active || feed->card.leader || (report_due && sampler_wanted(feed)))) {
        feed->announced = true;
        write_process(feed);
        stream_echo_settings(feed);
    }
    if (!feed->announced) {
        feed->finished = feed->dead;
        feed->caught_up = feed->timebase->now.time;
        return;
    }
    feed_find_tracks(feed);
    stacks_begin_pass(feed);
    bool empty = true;
    EACH_READER(feed, reader) {
        const struct track *track = reader_track(feed, reader);
        if (track->blocks_begun != reader->blocks_seen)
            scheduling_avoid(track->cpu, feed->timebase->now.time);
        reader->blocks_seen = track->blocks_begun;
        uintptr_t named;
        do {
            named = feed->last_site;
            if (encoder_size(&feed->encoder) >= ENCODER_TARGET)
                stream_flush(feed);
            reader->emptied = drain_ring(feed, reader, words);
            feed->last_site = write_sites(feed, feed->last_site);
        } while (!reader->emptied && named != feed->last_site);
        empty &= reader->emptied;
    }
    heap_settle(feed, feed->dead && empty);
    while (!sampler_pump(feed))
        stream_flush(feed);
    if (empty)
        feed->caught_up = feed->timebase->now.time;
    if (report_due || (feed->dead && empty))
        report(feed);
}
