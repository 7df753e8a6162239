/* A viewer's end of the sockets to one publisher. Calls do not block. */
#ifndef TRANSPORT_LINK_H
#define TRANSPORT_LINK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct link;

struct link_handlers {
    void *context;
    void (*batch)(void *context, const uint8_t *batch, size_t size);
    /* This viewer fell behind and missed that many events. */
    void (*loss)(void *context, uint64_t events);
    /* The reply to link_set(): the settings in force. */
    void (*settings)(void *context, const char *lines);
    /* A refused request or a malformed message. */
    void (*problem)(void *context, const char *text);
};

/* Without a batch handler the link only sends requests, and does not count as a viewer. */
struct link *link_open(void *zmq_context, int folder, uint64_t job,
                       const struct link_handlers *handlers);
void link_close(struct link *link);

/* Descriptors that become readable when there may be something to read. They signal edges only,
 * so call link_read() until it returns false before waiting on them. */
#define LINK_DESCRIPTORS 2
void link_descriptors(const struct link *link, int descriptors[LINK_DESCRIPTORS]);

/* Handles one message. Returns false if none was waiting. */
bool link_read(struct link *link);

/* Whether the publisher has described the job, and so knows that we are watching. */
bool link_ready(const struct link *link);

/* Whether a publisher that was ready has since ended or been killed. If so, this has read all that
 * it left, which can take a moment. */
bool link_abandoned(struct link *link);

/* A viewer's change lasts as long as its link. `source` 0 is the whole job. */
void link_set(struct link *link, uint64_t source, const char *assignments);

/* link_synced() turns true once all that was recorded before link_sync() has been read. */
void link_sync(struct link *link);
bool link_synced(const struct link *link);

#endif
