/* The publisher's end of the sockets: who is watching, how far each has read, and what they ask. */
#ifndef TRANSPORT_SERVER_H
#define TRANSPORT_SERVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SERVER_VIEWERS 64

struct server;

struct server_handlers {
    void *context;
    /* Answer by calling server_begin_description(). `arrived` is true the first time. */
    void (*describe)(void *context, uint64_t viewer, bool arrived);
    void (*left)(void *context, uint64_t viewer);
    /* Apply the space-separated assignments. Put the settings in force, or the error, in `reply`.
     */
    bool (*set)(void *context, uint64_t viewer, uint64_t source, char *assignments, char *reply);
};

/* Takes the job's lock and binds its sockets. Returns NULL if another publisher has the job. */
struct server *server_open(int folder, uint64_t job, const struct server_handlers *handlers);
void server_close(struct server *server);

/* Does the same again in a new folder, after the old one was purged. Viewers stay connected. */
bool server_move(struct server *server, int folder);
bool server_purged(const struct server *server);

/* Handles whatever has arrived. Never blocks. */
void server_serve(struct server *server);

void server_send(struct server *server, const uint8_t *batch, size_t size);
/* Sends the batches gathered so far, or an empty message if `even_empty`. */
void server_flush(struct server *server, bool even_empty);

/* Between these two calls, batches go to one viewer alone. */
void server_begin_description(struct server *server, uint64_t viewer);
void server_end_description(struct server *server);

/* Until server_end_description(), batches go into the lock file. */
void server_begin_epitaph(struct server *server);

/* When a viewer last asked for everything recorded so far, or 0. Answer with server_synced(). */
int64_t server_sync_requested(const struct server *server);
void server_synced(struct server *server);

size_t server_viewers(const struct server *server);

/* How many messages the slowest viewer has yet to read, leaving out viewers that have stalled. */
uint64_t server_backlog(struct server *server);

/* Whether a viewer may have lost messages lately, or be about to. */
bool server_lossy(const struct server *server);

#endif
