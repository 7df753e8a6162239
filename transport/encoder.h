/* Builds batches. Times are given as clock steps since the previous event of the run. */
#ifndef TRANSPORT_ENCODER_H
#define TRANSPORT_ENCODER_H

#include "transport/batch.h"
#include "transport/events.h"
#include "transport/varint.h"

/* Close a batch that has reached the first size. At most ENCODER_SLACK may be added past the
 * second before encoder_size() is checked again. */
#define ENCODER_TARGET (96U << 10)
#define ENCODER_LIMIT (256U << 10)
#define ENCODER_SLACK (128U << 10)

/* Where plain begins and ends go. Small enough for a loop to keep a copy in registers. */
struct zone_columns {
    uint8_t *ops;
    uint8_t *inside;
    uint8_t *after;
    bool begun; /* the previous event was a begin */
};

struct encoder {
    struct zone_columns zones;
    uint8_t *fields;
    uint8_t *text;
    uint8_t *memory;
    uint32_t events;
};

bool encoder_init(struct encoder *encoder);
void encoder_destroy(struct encoder *encoder);
size_t encoder_size(const struct encoder *encoder);
void encoder_record(struct encoder *encoder, const struct record *record, uint64_t steps);

/* Room for encoder_close() to work in. */
struct batch_buffer {
    uint8_t raw[BATCH_RAW_LIMIT];
    uint8_t batch[BATCH_SIZE_LIMIT];
};

/* Compresses into `buffer->batch`, returns the size and empties the encoder. The caller gives the
 * header's flags, source and time. */
size_t encoder_close(struct encoder *encoder, struct batch_header header,
                     struct batch_buffer *buffer);

/* Touches the pages that a full batch of zones needs, so that the first one is as quick as any. The
 * encoder must be empty. */
void encoder_warm(struct encoder *encoder, struct batch_buffer *buffer);

static inline void encoder_put_op(struct zone_columns *zones, uint32_t op, uint64_t steps)
{
    zones->ops = varint_put(zones->ops, op);
    if (zones->begun)
        zones->inside = varint_put(zones->inside, steps);
    else
        zones->after = varint_put(zones->after, steps);
    zones->begun = op >= OP_WEIGHTED;
}

void encoder_begin(struct encoder *encoder, uint32_t site, uint32_t weight, uint64_t steps);

#endif
