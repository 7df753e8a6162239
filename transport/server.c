#include "transport/server.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "transport/clock.h"
#include "transport/folder.h"
#include "transport/libraries.h"
#include "transport/protocol.h"
#include "transport/settings.h"
#include "transport/socket.h"

/* A viewer that has read nothing for this long, with messages waiting, is no longer waited for. */
#define STALL_TIME (500 * MILLISECOND)

#define LOSSY_TIME (2 * SECOND)

/* The address that ROUTER gives a connection. */
struct peer {
    uint8_t bytes[256];
    int size;
};

struct viewer {
    uint64_t id;
    uint64_t acknowledged;
    int64_t progressed;
    bool syncing;
    struct peer peer; /* where to answer that */
};

struct server {
    struct server_handlers handlers;
    uint64_t job;
    int folder;
    int lock;
    void *context;
    void *events;
    void *control;
    struct viewer viewers[SERVER_VIEWERS];
    size_t viewer_count;
    int64_t sync_requested;
    int64_t lossy_until;

    uint64_t number;
    uint64_t events_sent;
    uint64_t events_gathered;
    uint64_t describing; /* the viewer, or 0 */
    uint32_t part;
    bool engraving;
    off_t epitaph_bytes;
    off_t epitaph_limit;
    size_t gathered;
    uint8_t message[MESSAGE_LIMIT];
};

bool server_purged(const struct server *server)
{
    return folder_unlinked(server->lock);
}

bool server_move(struct server *server, int folder)
{
    int lock = openat(folder, folder_job_name(server->job, "lock").text,
                      O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (lock < 0)
        return false;
    /* A publisher that was just leaving may have unlinked the file that we locked. */
    if (!lock_set(lock, LOCK_ALIVE, true) || folder_unlinked(lock) || ftruncate(lock, 0)) {
        close(lock);
        return false;
    }
    /* An earlier lock stays held: that is the one that connected viewers are checking. */
    server->lock = lock;
    server->epitaph_bytes = 0;
    server->epitaph_limit = folder_share(folder) / FOLDER_SPARE_PARTS / 2;
    server->folder = folder;
    lock_set(lock, LOCK_WATCHED, server->viewer_count > 0);
    return socket_bind(server->events, folder, server->job, "events") &&
           socket_bind(server->control, folder, server->job, "control");
}

struct server *server_open(int folder, uint64_t job, const struct server_handlers *handlers)
{
    struct server *server = calloc(1, sizeof *server);
    if (!server)
        return NULL;
    server->handlers = *handlers;
    server->job = job;
    server->lock = -1;
    server->context = libraries.zmq_ctx_new();
    server->events = socket_new(server->context, ZMQ_XPUB, REQUEST_LIMIT);
    server->control = socket_new(server->context, ZMQ_ROUTER, REQUEST_LIMIT);
    if (server_move(server, folder))
        return server;
    server_close(server);
    return NULL;
}

void server_close(struct server *server)
{
    socket_close(server->events);
    socket_close(server->control);
    socket_end_context(server->context);
    if (server->lock >= 0) {
        static const char *const extensions[] = {"events", "control", "lock"};
        for (size_t i = 0; i < 3 && !server_purged(server); i++)
            unlinkat(server->folder, folder_job_name(server->job, extensions[i]).text, 0);
        close(server->lock);
    }
    free(server);
}

static bool engrave(const struct server *server, const void *bytes, size_t size, off_t offset)
{
    return pwrite(server->lock, bytes, size, offset) == (ssize_t)size;
}

static void send_message(struct server *server, uint8_t flags)
{
    struct envelope envelope = {.topic = {TOPIC_BROADCAST},
                                .flags = flags,
                                .version = PROTOCOL_VERSION,
                                .events = server->events_sent};
    if (server->describing) {
        topic_for_viewer(envelope.topic, server->describing);
        envelope.part = server->part++;
    } else {
        server->number++;
        server->events_sent += server->events_gathered;
    }
    envelope.number = server->number;
    if (server->events_gathered)
        engrave(server, &server->events_sent, sizeof server->events_sent, 0);
    memcpy(server->message, &envelope, sizeof envelope);
    /* XPUB never blocks: it drops the message for each viewer whose queue is full. */
    libraries.zmq_send(server->events, server->message, sizeof envelope + server->gathered, 0);
    server->gathered = 0;
    server->events_gathered = 0;
}

void server_flush(struct server *server, bool even_empty)
{
    if (server->gathered || even_empty)
        send_message(server, 0);
}

void server_send(struct server *server, const uint8_t *batch, size_t size)
{
    if (server->engraving) {
        if (server->epitaph_bytes + (off_t)size < server->epitaph_limit &&
            engrave(server, batch, size, (off_t)sizeof server->events_sent + server->epitaph_bytes))
            server->epitaph_bytes += (off_t)size;
        return;
    }
    struct batch_header header;
    memcpy(&header, batch, sizeof header);
    memcpy(server->message + sizeof(struct envelope) + server->gathered, batch, size);
    server->gathered += size;
    server->events_gathered += header.events;
    if (server->gathered > MESSAGE_TARGET)
        send_message(server, 0);
}

void server_begin_description(struct server *server, uint64_t viewer)
{
    server_flush(server, false);
    server->describing = viewer;
    server->part = 0;
}

void server_begin_epitaph(struct server *server)
{
    server->engraving = true;
}

void server_end_description(struct server *server)
{
    if (!server->engraving)
        send_message(server, ENVELOPE_LAST_PART);
    server->engraving = false;
    server->describing = 0;
}

static struct viewer *find_viewer(struct server *server, uint64_t id)
{
    for (size_t i = 0; i < server->viewer_count; i++)
        if (server->viewers[i].id == id)
            return &server->viewers[i];
    return NULL;
}

static void handle_subscription(struct server *server, bool subscribed, uint64_t id)
{
    struct viewer *viewer = find_viewer(server, id);
    if (subscribed && id && !viewer && server->viewer_count < SERVER_VIEWERS) {
        server->viewers[server->viewer_count++] =
            (struct viewer){.id = id, .acknowledged = server->number, .progressed = clock_now()};
        lock_set(server->lock, LOCK_WATCHED, true);
        server->handlers.describe(server->handlers.context, id, true);
    } else if (!subscribed && viewer) {
        *viewer = server->viewers[--server->viewer_count];
        lock_set(server->lock, LOCK_WATCHED, server->viewer_count > 0);
        server->handlers.left(server->handlers.context, id);
    }
}

static void reply(struct server *server, const struct peer *peer, const char *word,
                  const char *rest)
{
    char text[REQUEST_LIMIT];
    snprintf(text, sizeof text, "%s%s", word, rest);
    libraries.zmq_send(server->control, peer->bytes, (size_t)peer->size,
                       ZMQ_SNDMORE | ZMQ_DONTWAIT);
    libraries.zmq_send(server->control, text, strlen(text), ZMQ_DONTWAIT);
}

static void handle_request(struct server *server, const struct peer *peer, char *request)
{
    const struct server_handlers *handlers = &server->handlers;
    char *rest = request;
    const char *verb = strsep(&rest, " ");
    uint64_t id = rest ? strtoull(rest, &rest, 16) : 0;
    uint64_t argument = rest ? strtoull(rest, &rest, 16) : 0;
    struct viewer *viewer = find_viewer(server, id);
    if (id && !viewer)
        return;

    if (viewer && strcmp(verb, "ack") == 0) {
        viewer->acknowledged = argument < server->number ? argument : server->number;
        viewer->progressed = clock_now();
    } else if (viewer && strcmp(verb, "describe") == 0) {
        handlers->describe(handlers->context, id, false);
    } else if (viewer && strcmp(verb, "sync") == 0) {
        viewer->syncing = true;
        viewer->peer = *peer;
        server->sync_requested = clock_now();
    } else if (rest && strcmp(verb, "set") == 0) {
        char text[SETTINGS_TEXT_SIZE];
        bool done = handlers->set(handlers->context, id, argument, rest, text);
        reply(server, peer, done ? "settings\n" : "error ", text);
    } else {
        reply(server, peer, "error ", "zonetop " VERSION " does not understand the request");
    }
}

int64_t server_sync_requested(const struct server *server)
{
    return server->sync_requested;
}

void server_synced(struct server *server)
{
    server_flush(server, true);
    char number[20];
    snprintf(number, sizeof number, "%" PRIx64, server->number);
    for (struct viewer *viewer = server->viewers; viewer < server->viewers + server->viewer_count;
         viewer++) {
        if (viewer->syncing)
            reply(server, &viewer->peer, "synced ", number);
        viewer->syncing = false;
    }
    server->sync_requested = 0;
}

static bool more_parts(void *socket)
{
    int more = 0;
    size_t size = sizeof more;
    libraries.zmq_getsockopt(socket, ZMQ_RCVMORE, &more, &size);
    return more;
}

void server_serve(struct server *server)
{
    uint8_t notice[1 + TOPIC_SIZE];
    int size;
    while ((size = libraries.zmq_recv(server->events, notice, sizeof notice, ZMQ_DONTWAIT)) >= 0) {
        uint64_t id;
        memcpy(&id, notice + 2, sizeof id);
        if (size == sizeof notice && notice[1] == TOPIC_VIEWER)
            handle_subscription(server, notice[0], id);
    }

    struct peer peer;
    while ((peer.size = libraries.zmq_recv(server->control, peer.bytes, sizeof peer.bytes,
                                           ZMQ_DONTWAIT)) >= 0) {
        char request[REQUEST_LIMIT + 1] = "";
        while (more_parts(server->control)) {
            size = libraries.zmq_recv(server->control, request, REQUEST_LIMIT, ZMQ_DONTWAIT);
            request[size < 0 || size > REQUEST_LIMIT ? 0 : size] = '\0';
        }
        handle_request(server, &peer, request);
    }
}

size_t server_viewers(const struct server *server)
{
    return server->viewer_count;
}

uint64_t server_backlog(struct server *server)
{
    int64_t now = clock_now();
    uint64_t most = 0;
    for (size_t i = 0; i < server->viewer_count; i++) {
        struct viewer *viewer = &server->viewers[i];
        uint64_t backlog = server->number - viewer->acknowledged;
        if (!backlog)
            viewer->progressed = now;
        if (backlog >= MESSAGE_QUEUE / 2)
            server->lossy_until = now + LOSSY_TIME;
        if (now - viewer->progressed < STALL_TIME && backlog > most)
            most = backlog;
    }
    return most;
}

bool server_lossy(const struct server *server)
{
    return clock_now() < server->lossy_until;
}
