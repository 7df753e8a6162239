#include "transport/encoder.h"

#include <stdlib.h>
#include <string.h>

#include "transport/libraries.h"

/* Any one column may take the whole batch. Pages that are never written cost nothing. */
#define COLUMN_CAPACITY ((size_t)ENCODER_LIMIT + ENCODER_SLACK)

_Static_assert(COLUMN_CAPACITY + (size_t)COLUMN_COUNT * VARINT_MAX <= BATCH_RAW_LIMIT, "raw size");
_Static_assert(sizeof(struct batch_header) + LZ4_COMPRESSBOUND(BATCH_RAW_LIMIT) <= BATCH_SIZE_LIMIT,
               "compression cannot fail");

static uint8_t *column_start(const struct encoder *encoder, int column)
{
    return encoder->memory + (size_t)column * COLUMN_CAPACITY;
}

static size_t column_size(const struct encoder *encoder, int column)
{
    const uint8_t *ends[COLUMN_COUNT] = {[COLUMN_OPS] = encoder->zones.ops,
                                         [COLUMN_INSIDE] = encoder->zones.inside,
                                         [COLUMN_AFTER] = encoder->zones.after,
                                         [COLUMN_FIELDS] = encoder->fields,
                                         [COLUMN_TEXT] = encoder->text};
    return (size_t)(ends[column] - column_start(encoder, column));
}

static void reset(struct encoder *encoder)
{
    *encoder = (struct encoder){.zones = {.ops = column_start(encoder, COLUMN_OPS),
                                          .inside = column_start(encoder, COLUMN_INSIDE),
                                          .after = column_start(encoder, COLUMN_AFTER)},
                                .fields = column_start(encoder, COLUMN_FIELDS),
                                .text = column_start(encoder, COLUMN_TEXT),
                                .memory = encoder->memory};
}

bool encoder_init(struct encoder *encoder)
{
    encoder->memory = malloc(COLUMN_COUNT * COLUMN_CAPACITY);
    if (encoder->memory)
        reset(encoder);
    return encoder->memory != NULL;
}

void encoder_destroy(struct encoder *encoder)
{
    free(encoder->memory);
    encoder->memory = NULL;
}

size_t encoder_size(const struct encoder *encoder)
{
    size_t size = 0;
    for (int column = 0; column < COLUMN_COUNT; column++)
        size += column_size(encoder, column);
    return size;
}

void encoder_warm(struct encoder *encoder, struct batch_buffer *buffer)
{
    memset(encoder->zones.ops, 0, ENCODER_TARGET / 2);
    memset(encoder->zones.inside, 0, ENCODER_TARGET / 4);
    memset(encoder->zones.after, 0, ENCODER_TARGET / 4);
    memset(buffer->raw, 0, ENCODER_TARGET);
    memset(buffer->batch, 0, ENCODER_TARGET / 4);
}

static void put_field(struct encoder *encoder, uint64_t value)
{
    encoder->fields = varint_put(encoder->fields, value);
}

void encoder_begin(struct encoder *encoder, uint32_t site, uint32_t weight, uint64_t steps)
{
    encoder_put_op(&encoder->zones, weight == 1 ? OP_SITE + site : OP_WEIGHTED, steps);
    if (weight != 1) {
        put_field(encoder, site);
        put_field(encoder, weight);
    }
    encoder->events += weight != 0;
}

void encoder_record(struct encoder *encoder, const struct record *record, uint64_t steps)
{
    encoder_put_op(&encoder->zones, OP_RECORD, steps);
    put_field(encoder, record->kind);
    put_field(encoder, record->fields);
    for (uint32_t i = 0; i < record->fields; i++)
        put_field(encoder, record->field[i]);
    put_field(encoder, record->length);
    if (record->length)
        encoder->text = mempcpy(encoder->text, record->text, record->length);
    encoder->events += record_traits(record->kind).rank != RANK_NONE;
}

size_t encoder_close(struct encoder *encoder, struct batch_header header,
                     struct batch_buffer *buffer)
{
    uint8_t *at = buffer->raw;
    for (int column = 0; column < COLUMN_COUNT; column++)
        at = varint_put(at, column_size(encoder, column));
    for (int column = 0; column < COLUMN_COUNT; column++)
        at = mempcpy(at, column_start(encoder, column), column_size(encoder, column));

    header.version = BATCH_VERSION;
    header.events = encoder->events;
    header.raw_size = (uint32_t)(at - buffer->raw);
    int packed = libraries.LZ4_compress_default(
        (const char *)buffer->raw, (char *)buffer->batch + sizeof header, (int)header.raw_size,
        (int)(sizeof buffer->batch - sizeof header));
    header.size = (uint32_t)(sizeof header + (size_t)packed);
    memcpy(buffer->batch, &header, sizeof header);
    reset(encoder);
    return header.size;
}
