#include "transport/decoder.h"

#include <string.h>

#include "transport/libraries.h"

const char *batch_peek(const uint8_t *bytes, size_t size, struct batch_header *header)
{
    if (size < sizeof *header)
        return "its header is cut short";
    memcpy(header, bytes, sizeof *header);
    if (header->version != BATCH_VERSION)
        return "its format version is not one that this zonetop reads";
    if (header->size < sizeof *header || header->size > size)
        return "its size does not match its header";
    if (header->size > BATCH_SIZE_LIMIT || header->raw_size > BATCH_RAW_LIMIT)
        return "it is over the size limit";
    if (header->time < 0 || header->time > TIME_LIMIT)
        return "a time is out of range";
    return NULL;
}

enum decoded decoder_fail(struct decoder *decoder, const char *error)
{
    decoder->error = error;
    decoder->zones.ops = (struct cursor){0};
    return DECODED_DONE;
}

static void set_clock(struct decoder *decoder, int64_t from, uint64_t unit)
{
    unsigned __int128 limit = ((unsigned __int128)(TIME_LIMIT - from) << 32) / (unit ? unit : 1);
    decoder->zones.from = from;
    decoder->zones.unit = unit;
    decoder->zones.steps = 0;
    decoder->zones.step_limit = limit < UINT64_MAX ? (uint64_t)limit : UINT64_MAX;
}

static const char *unpack(struct decoder *decoder, const uint8_t *bytes, size_t size)
{
    struct batch_header *header = &decoder->header;
    const char *error = batch_peek(bytes, size, header);
    if (error)
        return error;
    int unpacked =
        libraries.LZ4_decompress_safe((const char *)bytes + sizeof *header, (char *)decoder->raw,
                                      (int)(header->size - sizeof *header), (int)header->raw_size);
    if (unpacked != (int)header->raw_size)
        return "it is not valid LZ4";

    struct cursor raw = {.at = decoder->raw, .end = decoder->raw + header->raw_size};
    struct cursor *columns[COLUMN_COUNT] = {[COLUMN_OPS] = &decoder->zones.ops,
                                            [COLUMN_INSIDE] = &decoder->zones.inside,
                                            [COLUMN_AFTER] = &decoder->zones.after,
                                            [COLUMN_FIELDS] = &decoder->fields,
                                            [COLUMN_TEXT] = &decoder->text};
    uint64_t sizes[COLUMN_COUNT];
    for (int column = 0; column < COLUMN_COUNT; column++)
        sizes[column] = varint_get(&raw);
    for (int column = 0; column < COLUMN_COUNT; column++) {
        if (raw.overrun || sizes[column] > (uint64_t)(raw.end - raw.at))
            return "its columns overrun it";
        *columns[column] = (struct cursor){.at = raw.at, .end = raw.at + sizes[column]};
        raw.at += sizes[column];
    }
    return NULL;
}

void decoder_open(struct decoder *decoder, const uint8_t *bytes, size_t size)
{
    decoder->zones.begun = false;
    decoder->error = unpack(decoder, bytes, size);
    if (decoder->error)
        decoder_fail(decoder, decoder->error);
    else
        set_clock(decoder, decoder->header.time, 0);
}

static enum decoded read_record(struct decoder *decoder)
{
    struct cursor *fields = &decoder->fields;
    struct cursor *text = &decoder->text;
    struct record *record = &decoder->record;
    uint64_t kind = varint_get(fields);
    uint64_t count = varint_get(fields);
    *record = (struct record){.kind = kind < RECORD_KIND_LIMIT ? (uint32_t)kind : 0};
    for (uint64_t i = 0; i < count && !fields->overrun; i++) {
        uint64_t value = varint_get(fields);
        if (i < RECORD_FIELDS)
            record->field[record->fields++] = value;
    }
    record->length = varint_get(fields);
    if (fields->overrun || record->length > (size_t)(text->end - text->at))
        return decoder_fail(decoder, "a column ends early");
    record->text = (const char *)text->at;
    text->at += record->length;

    if (kind == RECORD_RUN) {
        if (record->field[RUN_FROM] > TIME_LIMIT)
            return decoder_fail(decoder, "a time is out of range");
        set_clock(decoder, (int64_t)record->field[RUN_FROM], record->field[RUN_UNIT]);
        decoder->time = decoder->zones.from;
    } else if (kind == RECORD_RUN_END) {
        set_clock(decoder, decoder->header.time, 0);
    }
    return DECODED_RECORD;
}

enum decoded decoder_resume(struct decoder *decoder, bool read, uint64_t op)
{
    struct zone_cursor *zones = &decoder->zones;
    if (!read && zones->ops.at != zones->ops.end)
        return decoder_fail(decoder, "a column ends early, or a time is out of range");
    if (!read)
        return DECODED_DONE;
    decoder->time = zone_cursor_time(zones);
    if (op == OP_END)
        return DECODED_END;
    if (op == OP_RECORD)
        return read_record(decoder);
    uint64_t site = op == OP_WEIGHTED ? varint_get(&decoder->fields) : op - OP_SITE;
    uint64_t weight = op == OP_WEIGHTED ? varint_get(&decoder->fields) : 1;
    if (decoder->fields.overrun || site >= SITE_LIMIT || weight > UINT32_MAX)
        return decoder_fail(decoder, "a zone's site or weight is out of range");
    decoder->site = (uint32_t)site;
    decoder->weight = (uint32_t)weight;
    return DECODED_BEGIN;
}

enum decoded decoder_next(struct decoder *decoder)
{
    uint64_t op = 0;
    bool read = zone_cursor_next(&decoder->zones, &op);
    return decoder_resume(decoder, read, op);
}
