#include "libclient/publisher/publisher.h"

#include <stdio.h>
#include <stdlib.h>

#include "libclient/publisher/control.h"
#include "libclient/publisher/sampler.h"
#include "libclient/publisher/scheduling.h"
#include "libclient/publisher/stream.h"
#include "transport/bell.h"

#define SCAN_INTERVAL (10 * MILLISECOND)
#define PURGE_INTERVAL (500 * MILLISECOND)

#define NAP_SHORTEST (20 * MICROSECOND)
#define NAP_WATCHED (10 * MILLISECOND)
#define NAP_UNWATCHED (50 * MILLISECOND)
#define WORDS_A_PASS ((uint64_t)ZT_BLOCK_WORDS_)

/* How long to stay with nothing to do: for a first viewer or process, and for the gap in an exec.
 */
#define PATIENCE_AT_START (2 * SECOND)
#define PATIENCE (100 * MILLISECOND)

/* A running program cannot be caught up with for ever, nor kept from exiting. */
#define SYNC_LIMIT (500 * MILLISECOND)
#define FINISH_LIMIT (500 * MILLISECOND)

/* Unread messages at which lossless reading pauses. Well under what the sockets can queue. */
#define BACKLOG_LIMIT 32

struct publisher {
    const char *folder_path;
    int folder;
    struct ledger *ledger;
    uint64_t refused; /* as the ledger had it when we began */
    uint64_t job;
    struct feed *feeds;
    struct timebase timebases[2]; /* by whether the clock is the counter */
    struct control control;
    int64_t needed_until;
    int64_t scanned;
    int64_t reported;
    int64_t checked;
    int64_t finishing;
    struct outlet outlet;
};

static bool watched(const struct publisher *publisher)
{
    return server_viewers(publisher->outlet.server) > 0;
}

static void notice_other_version(const struct publisher *publisher, uint64_t id)
{
    struct card card;
    int file =
        publisher->feeds ? folder_open_mapping(publisher->folder, publisher->job, id, &card) : -1;
    if (file < 0)
        return;
    close(file);
    if (card.layout != MAPPING_LAYOUT)
        snprintf(publisher->feeds->header->card.notice, CARD_NOTICE_SIZE,
                 "the zones of %s are not recorded: it was linked with libzonetop %s, and this "
                 "is " VERSION,
                 card.name, card.version);
}

static void adopt(void *context, uint64_t job, uint64_t id)
{
    struct publisher *publisher = context;
    if (job != publisher->job)
        return;
    struct feed **last = &publisher->feeds;
    for (; *last; last = &(*last)->next)
        if ((*last)->card.id == id)
            return;
    struct feed *feed = *last = feed_open(publisher->folder, job, id);
    if (!feed) {
        notice_other_version(publisher, id);
        return;
    }
    bool counter = feed->header->counter;
    feed->timebase = &publisher->timebases[counter];
    if (!feed->timebase->rate)
        timebase_init(feed->timebase, counter);
    feed->outlet = &publisher->outlet;
    control_adopt(&publisher->control, feed);
    stream_watch(feed, watched(publisher));
}

static void scan(struct publisher *publisher)
{
    if (!publisher->feeds || publisher->feeds->card.id != publisher->job)
        folder_list(publisher->folder, adopt, publisher);
    for (struct feed *feed = publisher->feeds; feed; feed = feed->next)
        feed->dead = feed->dead || publisher->finishing || !lock_held(feed->file, LOCK_ALIVE);
    publisher->scanned = clock_now();
    /* Those processes cannot speak for themselves. */
    struct feed *oldest = publisher->feeds;
    if (oldest && oldest->card.id != publisher->job &&
        publisher->ledger->refused != publisher->refused)
        snprintf(oldest->header->card.notice, CARD_NOTICE_SIZE,
                 "the runtime folder is full: some processes are not recorded at all");
}

static void on_describe(void *context, uint64_t viewer, bool arrived)
{
    struct publisher *publisher = context;
    for (struct feed *feed = publisher->feeds; feed; feed = feed->next) {
        stream_watch(feed, !feed->dead || feed->watched);
        stream_flush(feed);
    }
    server_begin_description(publisher->outlet.server, viewer);
    for (struct feed *feed = publisher->feeds; feed; feed = feed->next)
        stream_describe(feed, arrived ? BATCH_BASELINE : 0);
    server_end_description(publisher->outlet.server);
    publisher->needed_until = 0;
}

static void on_left(void *context, uint64_t viewer)
{
    struct publisher *publisher = context;
    control_viewer_left(&publisher->control, publisher->feeds, viewer);
    for (struct feed *feed = publisher->feeds; feed; feed = feed->next)
        stream_watch(feed, feed->watched && watched(publisher));
}

static bool on_set(void *context, uint64_t viewer, uint64_t source, char *assignments, char *reply)
{
    struct publisher *publisher = context;
    scan(publisher);
    return control_set(&publisher->control, publisher->feeds, viewer, source, assignments, reply);
}

static bool open_folder(struct publisher *publisher, const char **reason)
{
    int folder = folder_open(publisher->folder_path, reason);
    struct ledger *ledger = folder < 0 ? NULL : ledger_map(folder);
    if (!ledger) {
        if (folder >= 0)
            close(folder);
        return false;
    }
    if (publisher->ledger)
        close(publisher->folder);
    ledger_unmap(publisher->ledger);
    publisher->folder = folder;
    publisher->ledger = ledger;
    publisher->refused = ledger->refused;
    return true;
}

static void recover_from_purge(struct publisher *publisher)
{
    const char *reason;
    if (server_purged(publisher->outlet.server) && open_folder(publisher, &reason))
        server_move(publisher->outlet.server, publisher->folder);
    for (struct feed *feed = publisher->feeds; feed; feed = feed->next)
        if (!feed->dead && !feed->header->exited && folder_unlinked(feed->file))
            folder_relink(publisher->folder, feed->file, publisher->job, feed->card.id);
}

static void write_epitaph(struct publisher *publisher, struct feed *feed)
{
    server_begin_epitaph(publisher->outlet.server);
    stream_describe(feed, 0);
    server_end_description(publisher->outlet.server);
}

/* A dead process's file stays while its forked children may yet record: it keeps the job alive. */
static void retire_ended(struct publisher *publisher)
{
    for (struct feed **link = &publisher->feeds, *feed; (feed = *link);) {
        bool over = feed->watched ? feed->finished : feed->dead;
        if (over && feed->announced &&
            (publisher->finishing || server_lossy(publisher->outlet.server)))
            write_epitaph(publisher, feed);
        if (over)
            stream_watch(feed, false);
        if (!over || publisher->finishing || lock_held(feed->file, LOCK_HEIRS)) {
            link = &feed->next;
            continue;
        }
        *link = feed->next;
        folder_remove(publisher->folder, publisher->ledger, &feed->header->card);
        feed_close(feed);
    }
}

/* Returns whether any ring still has events that could be read at once. */
static bool pump(struct publisher *publisher, bool report, uint64_t *words)
{
    for (int counter = 0; counter < 2; counter++)
        if (publisher->timebases[counter].rate)
            timebase_advance(&publisher->timebases[counter]);
    bool behind = false;
    for (struct feed *feed = publisher->feeds; feed; feed = feed->next) {
        feed->header->heartbeat++;
        if (feed->watched && !feed->header->card.watched)
            feed->header->card.watched = true; /* it could not see our lock */
        bool lossless = feed->dead || feed->header->setting[SETTING_OVERFLOW] == OVERFLOW_WAIT;
        if (!feed->watched) {
            feed_find_tracks(feed);
        } else if (server_backlog(publisher->outlet.server) >= BACKLOG_LIMIT && lossless) {
            *words += WORDS_A_PASS; /* look again soon */
        } else if (!feed->finished) {
            uint64_t before = *words;
            stream_pump(feed, report, words);
            behind |= *words > before && feed->caught_up != feed->timebase->now.time;
        }
    }
    return behind;
}

static bool caught_up(const struct publisher *publisher, int64_t since)
{
    bool impatient = clock_now() - since > SYNC_LIMIT;
    for (const struct feed *feed = publisher->feeds; feed; feed = feed->next)
        if (feed->watched && (feed->dead ? !feed->finished : feed->caught_up < since && !impatient))
            return false;
    return true;
}

/* A job's publisher stays for as long as the job, so that it can keep the job's settings. */
static bool needed(struct publisher *publisher, int64_t now)
{
    if (!publisher->feeds && now > publisher->needed_until && !watched(publisher))
        scan(publisher); /* one last look */
    bool members = publisher->feeds && publisher->feeds->card.id != publisher->job;
    if (members || (watched(publisher) && publisher->needed_until < now))
        publisher->needed_until = now + (members ? PATIENCE : 0);
    if (publisher->finishing)
        return now - publisher->finishing < FINISH_LIMIT &&
               (!caught_up(publisher, now) || server_backlog(publisher->outlet.server));
    return now <= publisher->needed_until;
}

/* Sleeps so that the next pass finds about a block: enough to be cheap, few enough to stay in the
 * cache. Only a long sleep can be cut short, because ringing the bell costs the program time. */
static int64_t rest(struct publisher *publisher, int64_t nap, uint64_t words)
{
    int64_t longest = watched(publisher) ? NAP_WATCHED : NAP_UNWATCHED;
    for (const struct feed *feed = publisher->feeds; feed; feed = feed->next)
        longest = sampler_patience(feed, longest);
    if (publisher->finishing ||
        publisher->needed_until > clock_now() + PATIENCE_AT_START - PATIENCE)
        longest = MILLISECOND / 2;
    nap = words > WORDS_A_PASS / 2 ? nap * (int64_t)WORDS_A_PASS / (int64_t)words : 2 * nap;
    nap = nap < NAP_SHORTEST ? NAP_SHORTEST : nap > longest ? longest : nap;
    if (nap >= MILLISECOND)
        return bell_wait(&publisher->ledger->bells[publisher->job % LEDGER_BELLS], nap)
                   ? NAP_SHORTEST
                   : nap;
    struct timespec time = clock_timespec(nap);
    nanosleep(&time, NULL);
    return nap;
}

static bool due(int64_t *last, int64_t now, int64_t interval)
{
    if (now - *last < interval)
        return false;
    *last = now;
    return true;
}

static void serve(struct publisher *publisher, const _Atomic int *order)
{
    struct server *server = publisher->outlet.server;
    int64_t nap = NAP_SHORTEST;
    scan(publisher);
    for (int64_t now = clock_now(); *order != PUBLISHER_LEAVE; now = clock_now()) {
        server_serve(server);
        if (*order == PUBLISHER_FINISH && !publisher->finishing)
            publisher->finishing = now;
        int64_t sync = server_sync_requested(server);
        if (sync || publisher->finishing || now - publisher->scanned >= SCAN_INTERVAL)
            scan(publisher);
        if (due(&publisher->checked, now, PURGE_INTERVAL))
            recover_from_purge(publisher);

        uint64_t words = 0;
        bool report = due(&publisher->reported, now, LOOK_INTERVAL) || sync || publisher->finishing;
        bool behind = pump(publisher, report, &words);
        /* Each message wakes several threads, so batches wait for the report. An empty message
         * tells a viewer that has fallen behind how much it missed. */
        if (report)
            server_flush(server, server_lossy(server));
        if (sync && caught_up(publisher, sync))
            server_synced(server);
        retire_ended(publisher);
        if (!needed(publisher, now))
            break;
        if (!behind)
            nap = rest(publisher, nap, words);
    }
}

const char *publisher_run(const char *folder_path, uint64_t job, const _Atomic int *order)
{
    struct publisher *publisher = calloc(1, sizeof *publisher);
    if (!publisher)
        return "out of memory";
    publisher->folder_path = folder_path;
    publisher->job = job;
    publisher->needed_until = clock_now() + PATIENCE_AT_START;
    const char *reason = "the runtime folder is full";
    if (!open_folder(publisher, &reason)) {
        free(publisher);
        return reason;
    }
    struct server_handlers handlers = {
        .context = publisher, .describe = on_describe, .left = on_left, .set = on_set};
    publisher->outlet.server = server_open(publisher->folder, job, &handlers);
    reason = NULL;
    if (publisher->outlet.server) {
        scheduling_begin(NAP_SHORTEST);
        serve(publisher, order);
        for (struct feed *feed; (feed = publisher->feeds);) {
            publisher->feeds = feed->next;
            stream_watch(feed, false);
            control_adopt(&(struct control){0}, feed);
            feed_close(feed);
        }
        server_close(publisher->outlet.server);
    } else if (!folder_job_lock_held(publisher->folder, job, LOCK_ALIVE)) {
        reason = "cannot create the sockets";
    }
    ledger_unmap(publisher->ledger);
    close(publisher->folder);
    free(publisher);
    return reason;
}
