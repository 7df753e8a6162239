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

struct encoder {
    uint8_t *at[COLUMN_COUNT];
    uint8_t *memory;
    enum column gap; /* where the next event's time goes */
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

static inline void encoder_put(struct encoder *encoder, enum column column, uint64_t value)
{
    encoder->at[column] = varint_put(encoder->at[column], value);
}

static inline void encoder_begin(struct encoder *encoder, uint32_t site, uint32_t weight,
                                 uint64_t steps)
{
    if (weight == 1) {
        encoder_put(encoder, COLUMN_OPS, OP_SITE + site);
    } else {
        encoder_put(encoder, COLUMN_OPS, OP_WEIGHTED);
        encoder_put(encoder, COLUMN_FIELDS, site);
        encoder_put(encoder, COLUMN_FIELDS, weight);
    }
    encoder_put(encoder, encoder->gap, steps);
    encoder->gap = COLUMN_INSIDE;
    encoder->events += weight != 0;
}

static inline void encoder_end(struct encoder *encoder, uint64_t steps)
{
    *encoder->at[COLUMN_OPS]++ = OP_END;
    encoder_put(encoder, encoder->gap, steps);
    encoder->gap = COLUMN_AFTER;
}

#endif
