/*
 * What a publisher and its viewers say to each other.
 *
 * Events go out on an XPUB socket as messages: an envelope, then whole batches. Every viewer
 * subscribes to the broadcast topic and to a topic of its own. Its own topic brings it the
 * description of the job (processes, names, settings, running totals), and ZeroMQ cancels that
 * subscription when the viewer dies, which is how its settings are undone.
 *
 * A viewer that falls behind may miss a process's end, or the publisher's. So the lock file, which
 * viewers keep open, holds the number of events broadcast so far, as 8 bytes, and after that the
 * last descriptions of processes that ended while some viewer was behind.
 *
 * Requests come back on a ROUTER socket as lines of text, with ids in hexadecimal:
 *
 *   ack VIEWER NUMBER                  no reply; paces the publisher under overflow=wait
 *   describe VIEWER                    no reply; asks for the description again after a loss
 *   sync VIEWER                        "synced NUMBER": all that was recorded is in that message
 *   set VIEWER SOURCE [KEY=VALUE...]   "settings\n" and those in force, or "error TEXT".
 *                                      VIEWER 0 makes the change last; SOURCE 0 is the whole job
 */
#ifndef TRANSPORT_PROTOCOL_H
#define TRANSPORT_PROTOCOL_H

#include <stdint.h>
#include <string.h>

#include "transport/batch.h"

#define PROTOCOL_VERSION 1
#define REQUEST_LIMIT 1024

#define TOPIC_BROADCAST 'B'
#define TOPIC_VIEWER 'V'
#define TOPIC_SIZE 9

/* Batches are added to a message until it passes the first size. */
#define MESSAGE_TARGET (96U << 10)
#define MESSAGE_LIMIT (sizeof(struct envelope) + MESSAGE_TARGET + BATCH_SIZE_LIMIT)

/* Messages queued for one viewer at each end. At some 128 KiB each, this bounds what a
 * stalled viewer can cost the publisher at about 16 MiB. */
#define MESSAGE_QUEUE 128

#define ENVELOPE_LAST_PART 1

struct envelope {
    uint8_t topic[TOPIC_SIZE];
    uint8_t flags;
    uint16_t version;
    uint32_t part;   /* within a description */
    uint64_t number; /* of this broadcast; in a description, of the latest one */
    uint64_t events; /* broadcast before this message */
};

static inline void topic_for_viewer(uint8_t topic[TOPIC_SIZE], uint64_t viewer)
{
    topic[0] = TOPIC_VIEWER;
    memcpy(topic + 1, &viewer, sizeof viewer);
}

#endif
