#include "libclient/publisher/feed.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define TRACK_LIMIT (1U << 20)

struct feed *feed_open(int folder, uint64_t job, uint64_t id)
{
    struct feed *feed = calloc(1, sizeof *feed);
    if (!feed)
        return NULL;
    feed->file = folder_open_mapping(folder, job, id, &feed->card);
    feed->mapped = sizeof(struct header);
    void *header = MAP_FAILED;
    if (feed->file >= 0 && feed->card.layout == MAPPING_LAYOUT)
        header = mmap(NULL, feed->mapped, PROT_READ | PROT_WRITE, MAP_SHARED, feed->file, 0);
    if (header == MAP_FAILED) {
        feed_close(feed);
        return NULL;
    }
    madvise(header, feed->mapped, MADV_DONTFORK);
    feed->header = header;
    return feed;
}

void feed_close(struct feed *feed)
{
    feed_forget_tracks(feed);
    if (feed->header)
        munmap(feed->header, feed->mapped);
    if (feed->file >= 0)
        close(feed->file);
    free(feed);
}

void feed_follow_growth(struct feed *feed)
{
    uint64_t extent = feed->header->extent;
    struct stat status;
    if (extent <= feed->mapped || fstat(feed->file, &status) || extent > (uint64_t)status.st_size)
        return;
    void *header = mremap(feed->header, feed->mapped, extent, MREMAP_MAYMOVE);
    if (header != MAP_FAILED) {
        feed->header = header;
        feed->mapped = extent;
    }
}

bool widen(void *array, uint32_t *count, uint32_t wanted, size_t item)
{
    if (wanted <= *count)
        return true;
    wanted = wanted > 2 * *count ? wanted : 2 * *count;
    char *items;
    memcpy(&items, array, sizeof items);
    if (!(items = reallocarray(items, wanted, item)))
        return false;
    memset(items + *count * item, 0, (wanted - *count) * item);
    memcpy(array, &items, sizeof items);
    *count = wanted;
    return true;
}

bool reader_reach(struct feed *feed, struct reader *reader, uint32_t site)
{
    return site < SITE_LIMIT &&
           widen(&reader->usage, &reader->sites, site + 1, sizeof *reader->usage) &&
           widen(&feed->totals, &feed->total_count, reader->sites, sizeof *feed->totals);
}

/* Zones that an earlier publisher saw begin are still on the thread's own stack. */
static struct reader *new_reader(uintptr_t pointer, struct track *track)
{
    struct reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return NULL;
    reader->track = pointer;
    reader->window_start = clock_now();
    for (uint32_t depth = 0; depth < track->read_depth && depth < DEPTH_LIMIT; depth++)
        reader->stack[depth].site = ZT_LOAD_(track->hot.stack[depth]);
    return reader;
}

void feed_find_tracks(struct feed *feed)
{
    /* Pairs with the thread's release of a new track, which lies in space already reserved. */
    uintptr_t pointer =
        (uintptr_t)atomic_load_explicit(&feed->header->tracks, memory_order_acquire);
    feed_follow_growth(feed);
    uint32_t bound = TRACK_LIMIT;
    for (struct track *track; (track = feed_at(feed, pointer, sizeof *track));
         pointer = (uintptr_t)track->next) {
        uint32_t number = track->number;
        if (number >= bound)
            return;
        bound = number;
        if (ZT_LOAD_(track->hot.watched) != feed->header->card.watched)
            ZT_STORE_(track->hot.watched, feed->header->card.watched);
        if (feed->watched &&
            widen(&feed->readers, &feed->reader_count, number + 1, sizeof(struct reader *)) &&
            !feed->readers[number])
            feed->readers[number] = new_reader(pointer, track);
    }
}

void feed_forget_tracks(struct feed *feed)
{
    for (uint32_t number = 0; number < feed->reader_count; number++) {
        if (feed->readers[number]) {
            free(feed->readers[number]->usage);
            free(feed->readers[number]->lock_sums);
        }
        free(feed->readers[number]);
    }
    free(feed->readers);
    free(feed->totals);
    encoder_destroy(&feed->encoder);
    feed->readers = NULL;
    feed->totals = NULL;
    feed->reader_count = feed->total_count = 0;
}

void feed_send(struct feed *feed)
{
    if (!encoder_size(&feed->encoder))
        return;
    struct batch_header header = {
        .flags = feed->flags, .source = feed->card.id, .time = clock_now()};
    size_t size = encoder_close(&feed->encoder, header, &feed->outlet->buffer);
    server_send(feed->outlet->server, feed->outlet->buffer.batch, size);
}

void feed_write(struct feed *feed, const struct record *record)
{
    if (encoder_size(&feed->encoder) >= ENCODER_LIMIT)
        feed_send(feed);
    encoder_record(&feed->encoder, record, 0);
}

void feed_notice(struct feed *feed, const char *text)
{
    snprintf(feed->header->card.notice, CARD_NOTICE_SIZE, "%s", text);
}

bool feed_read_task(const struct feed *feed, uint32_t tid, const char *file, char *text,
                    size_t size)
{
    char path[80];
    snprintf(path, sizeof path, "/proc/%d/task/%u/%s", feed->card.pid, tid, file);
    int opened = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = opened < 0 ? 0 : read(opened, text, size - 1);
    if (opened >= 0)
        close(opened);
    text[length > 0 ? length - (text[length - 1] == '\n') : 0] = '\0';
    return length > 0;
}

void feed_name_thread(const struct feed *feed, uint32_t tid, char name[THREAD_NAME_SIZE])
{
    const struct track *own = NULL;
    EACH_READER(feed, reader) {
        const struct track *track = reader_track(feed, reader);
        own = track->label.tid == tid ? track : own;
    }
    bool main = tid == (uint32_t)feed->card.pid;
    if ((own && own->named) || main || !feed_read_task(feed, tid, "comm", name, THREAD_NAME_SIZE))
        snprintf(name, THREAD_NAME_SIZE, "%.*s", THREAD_NAME_SIZE - 1,
                 own    ? own->label.name
                 : main ? "main"
                        : "");
}
