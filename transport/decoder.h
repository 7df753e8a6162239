/* Reads batches. The bytes are untrusted: no input makes it read out of bounds or loop. */
#ifndef TRANSPORT_DECODER_H
#define TRANSPORT_DECODER_H

#include "transport/batch.h"
#include "transport/events.h"
#include "transport/varint.h"

/* Times outside 0 to TIME_LIMIT (73 years) are malformed, so sums of a few cannot overflow. */
#define TIME_LIMIT (INT64_C(1) << 61)

enum decoded {
    DECODED_DONE,
    DECODED_BEGIN,
    DECODED_END,
    DECODED_RECORD
};

/* What reading plain begins and ends needs. Small enough for a loop to keep a copy in registers. */
struct zone_cursor {
    struct cursor ops;
    struct cursor inside;
    struct cursor after;
    bool begun;   /* the previous event was a begin */
    int64_t from; /* the run's start; outside a run, the batch's time */
    uint64_t unit;
    uint64_t steps;
    uint64_t step_limit; /* at which TIME_LIMIT would be passed */
};

struct decoder {
    struct batch_header header;
    const char *error; /* why decoding stopped early, or NULL */

    /* The event that decoder_next() last returned. */
    int64_t time;
    uint32_t site;
    uint32_t weight;
    struct record record;

    struct zone_cursor zones;
    struct cursor fields;
    struct cursor text;
    uint8_t raw[BATCH_RAW_LIMIT];
};

/* Reads the header of the first batch in `bytes`. Returns NULL, or what is wrong with it. */
const char *batch_peek(const uint8_t *bytes, size_t size, struct batch_header *header);

/* On failure `error` is set and decoder_next() yields nothing. */
void decoder_open(struct decoder *decoder, const uint8_t *bytes, size_t size);

enum decoded decoder_fail(struct decoder *decoder, const char *error);
enum decoded decoder_next(struct decoder *decoder);

/* Reads an op and moves the time on. Returns false at the end, or with ops left if it is malformed.
 */
static inline __attribute__((always_inline)) bool zone_cursor_next(struct zone_cursor *zones,
                                                                   uint64_t *op)
{
    struct cursor ops = zones->ops;
    uint64_t steps;
    if (!varint_take(&ops, op) ||
        !(zones->begun ? varint_take(&zones->inside, &steps)
                       : varint_take(&zones->after, &steps)) ||
        steps > zones->step_limit - zones->steps)
        return false;
    zones->ops.at = ops.at;
    zones->begun = *op >= OP_WEIGHTED;
    zones->steps += steps;
    return true;
}

static inline int64_t zone_cursor_time(const struct zone_cursor *zones)
{
    return zones->from + (int64_t)((unsigned __int128)zones->steps * zones->unit >> 32);
}

/* Finishes decoder_next() for a caller that has called zone_cursor_next() on `decoder->zones`
 * itself, with that result and op. */
enum decoded decoder_resume(struct decoder *decoder, bool read, uint64_t op);

#endif
