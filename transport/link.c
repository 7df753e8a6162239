#include "transport/link.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "transport/clock.h"
#include "transport/decoder.h"
#include "transport/folder.h"
#include "transport/libraries.h"
#include "transport/protocol.h"
#include "transport/socket.h"

/* A viewer that is behind says so at least this often, so that it is not taken for stalled. */
#define ACKNOWLEDGE_EVERY 4

/* How long the last messages of a publisher that has gone may take to pass through libzmq. */
#define STRAGGLER_MILLISECONDS 20

struct link {
    struct link_handlers handlers;
    uint64_t viewer;
    void *events;
    void *control;
    int folder;
    uint64_t job;
    int lock;       /* the lock file, once the publisher is ready */
    off_t epitaphs; /* where those begin that have not been read */
    bool missed;    /* a message, since then */

    bool started;    /* the first description has begun to arrive */
    bool ready;      /* and all of it has */
    bool described;  /* a whole one has arrived since the last loss */
    uint32_t part;   /* the next one expected */
    int64_t asked;   /* for a description, when */
    uint64_t number; /* of the last broadcast */
    uint64_t seen;   /* events broadcast up to there, read or not */
    uint64_t acknowledged;
    uint64_t sync_number; /* 0 until the publisher answers */
};

struct link *link_open(void *zmq_context, int folder, uint64_t job,
                       const struct link_handlers *handlers)
{
    struct link *link = calloc(1, sizeof *link);
    if (!link)
        return NULL;
    *link = (struct link){.handlers = *handlers, .folder = folder, .job = job, .lock = -1};
    link->control = socket_new(zmq_context, ZMQ_DEALER, REQUEST_LIMIT);
    bool open = socket_connect(link->control, folder, job, "control");
    if (open && handlers->batch) {
        uint8_t topic[TOPIC_SIZE] = {TOPIC_BROADCAST};
        link->viewer = folder_new_id();
        link->asked = clock_now();
        link->events = socket_new(zmq_context, ZMQ_SUB, MESSAGE_LIMIT);
        /* Subscriptions are sent in byte order, so broadcasts flow before the description. */
        libraries.zmq_setsockopt(link->events, ZMQ_SUBSCRIBE, topic, 1);
        topic_for_viewer(topic, link->viewer);
        libraries.zmq_setsockopt(link->events, ZMQ_SUBSCRIBE, topic, sizeof topic);
        open = socket_connect(link->events, folder, job, "events");
    }
    if (open)
        return link;
    link_close(link);
    return NULL;
}

void link_close(struct link *link)
{
    socket_close(link->events);
    socket_close(link->control);
    if (link->lock >= 0)
        close(link->lock);
    free(link);
}

void link_descriptors(const struct link *link, int descriptors[LINK_DESCRIPTORS])
{
    void *sockets[LINK_DESCRIPTORS] = {link->events, link->control};
    for (int i = 0; i < LINK_DESCRIPTORS; i++) {
        size_t size = sizeof descriptors[i];
        descriptors[i] = -1;
        if (sockets[i])
            libraries.zmq_getsockopt(sockets[i], ZMQ_FD, &descriptors[i], &size);
    }
}

static void request(struct link *link, const char *verb, uint64_t argument, const char *rest)
{
    char text[REQUEST_LIMIT];
    snprintf(text, sizeof text, "%s %" PRIx64 " %" PRIx64 " %s", verb, link->viewer, argument,
             rest);
    libraries.zmq_send(link->control, text, strlen(text), ZMQ_DONTWAIT);
}

static void acknowledge(struct link *link)
{
    if (link->acknowledged != link->number)
        request(link, "ack", link->number, "");
    link->acknowledged = link->number;
}

static void complain(struct link *link, const char *subject, const char *cause)
{
    char text[REQUEST_LIMIT];
    snprintf(text, sizeof text, "%s: %s", subject, cause);
    link->handlers.problem(link->handlers.context, text);
}

static void become_ready(struct link *link)
{
    link->ready = true;
    link->lock =
        openat(link->folder, folder_job_name(link->job, "lock").text, O_RDONLY | O_CLOEXEC);
    off_t size = lseek(link->lock, 0, SEEK_END);
    link->epitaphs = size > (off_t)sizeof link->seen ? size : (off_t)sizeof link->seen;
}

/* Returns the bytes that were whole batches, and NULL or what was wrong with the rest. */
static size_t deliver(struct link *link, const uint8_t *bytes, size_t size, const char **error)
{
    struct batch_header header;
    size_t at = 0;
    for (*error = NULL; at < size && !(*error = batch_peek(bytes + at, size - at, &header));
         at += header.size) {
        link->seen += header.events;
        link->handlers.batch(link->handlers.context, bytes + at, header.size);
    }
    return at;
}

static void read_epitaphs(struct link *link)
{
    off_t size = lseek(link->lock, 0, SEEK_END) - link->epitaphs;
    uint8_t *bytes = size > 0 ? malloc((size_t)size) : NULL;
    const char *error;
    if (bytes && (size = pread(link->lock, bytes, (size_t)size, link->epitaphs)) > 0)
        link->epitaphs += (off_t)deliver(link, bytes, (size_t)size, &error);
    free(bytes);
    link->missed = false;
}

/* Follows the numbering. Returns whether the message's batches are to be read. */
static bool follow(struct link *link, const struct envelope *envelope)
{
    bool broadcast = envelope->topic[0] == TOPIC_BROADCAST;
    if (!link->started && broadcast)
        return false;
    if (link->started && envelope->number != link->number + broadcast) {
        link->described = false;
        link->missed = true;
    }
    if (link->started && envelope->events > link->seen)
        link->handlers.loss(link->handlers.context, envelope->events - link->seen);
    link->started = true;
    link->number = envelope->number;
    link->seen = envelope->events;
    if (!broadcast && (envelope->part == 0 || envelope->part == link->part)) {
        link->part = envelope->part + 1;
        link->described = envelope->flags & ENVELOPE_LAST_PART;
        if (link->described && !link->ready)
            become_ready(link);
    }
    return true;
}

static void read_message(struct link *link, const uint8_t *bytes, size_t size)
{
    struct envelope envelope;
    if (size < sizeof envelope) {
        complain(link, "skipped a malformed message", "its envelope is cut short");
        return;
    }
    memcpy(&envelope, bytes, sizeof envelope);
    if (envelope.version != PROTOCOL_VERSION) {
        char versions[80];
        snprintf(versions, sizeof versions,
                 "it speaks protocol %u and zonetop " VERSION " speaks %d", envelope.version,
                 PROTOCOL_VERSION);
        complain(link, "cannot read the publisher", versions);
        return;
    }
    if (!follow(link, &envelope))
        return;
    /* Events that are not read here show as a loss when the next message comes. */
    const char *error;
    deliver(link, bytes + sizeof envelope, size - sizeof envelope, &error);
    if (error) {
        complain(link, "skipped a malformed batch", error);
        link->described = false;
    }
    /* With the description, these cover every process that the missed messages told of. */
    if (link->missed && link->described)
        read_epitaphs(link);
}

static bool read_reply(struct link *link)
{
    char reply[REQUEST_LIMIT + 1];
    int size = libraries.zmq_recv(link->control, reply, REQUEST_LIMIT, ZMQ_DONTWAIT);
    if (size < 0)
        return false;
    reply[size < REQUEST_LIMIT ? size : REQUEST_LIMIT] = '\0';
    char *rest = reply;
    const char *word = strsep(&rest, " \n");
    if (rest && strcmp(word, "synced") == 0)
        link->sync_number = strtoull(rest, NULL, 16);
    else if (rest && strcmp(word, "error") == 0)
        link->handlers.problem(link->handlers.context, rest);
    else if (rest && strcmp(word, "settings") == 0 && link->handlers.settings)
        link->handlers.settings(link->handlers.context, rest);
    return true;
}

bool link_read(struct link *link)
{
    zmq_msg_t message;
    libraries.zmq_msg_init(&message);
    int size = link->events ? libraries.zmq_msg_recv(&message, link->events, ZMQ_DONTWAIT) : -1;
    if (size >= 0)
        read_message(link, libraries.zmq_msg_data(&message), (size_t)size);
    libraries.zmq_msg_close(&message);
    if (size < 0 || link->number - link->acknowledged >= ACKNOWLEDGE_EVERY)
        acknowledge(link);
    if (size >= 0)
        return true;

    /* Asked for only now that the queue is empty, or the answer would be dropped as well. */
    if (link->started && !link->described && clock_now() - link->asked > SECOND / 4) {
        link->asked = clock_now();
        request(link, "describe", 0, "");
    }
    return read_reply(link);
}

bool link_ready(const struct link *link)
{
    return link->ready;
}

bool link_abandoned(struct link *link)
{
    if (link->lock < 0 ? !link->ready : lock_held(link->lock, LOCK_ALIVE))
        return false;
    uint64_t sent = 0;
    if (pread(link->lock, &sent, sizeof sent, 0) != sizeof sent)
        sent = 0;
    for (int quiet = 0; quiet < 2; quiet++) {
        while (link_read(link))
            quiet = 0;
        if (!quiet && sent > link->seen)
            poll(NULL, 0, STRAGGLER_MILLISECONDS);
    }
    if (sent > link->seen)
        link->handlers.loss(link->handlers.context, sent - link->seen);
    read_epitaphs(link);
    return true;
}

void link_set(struct link *link, uint64_t source, const char *assignments)
{
    request(link, "set", source, assignments);
}

void link_sync(struct link *link)
{
    link->sync_number = 0;
    request(link, "sync", 0, "");
}

bool link_synced(const struct link *link)
{
    return link->sync_number && link->number >= link->sync_number && link->described;
}
