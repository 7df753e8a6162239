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

struct decoder {
    struct batch_header header;
    const char *error; /* why decoding stopped early, or NULL */

    /* The event that decoder_next() last returned. */
    int64_t time;
    uint32_t site;
    uint32_t weight;
    struct record record;

    struct cursor column[COLUMN_COUNT];
    enum column gap;
    int64_t from; /* the run's start; outside a run, the batch's time */
    uint64_t unit;
    uint64_t steps;
    uint8_t raw[BATCH_RAW_LIMIT];
};

/* Reads the header of the first batch in `bytes`. Returns NULL, or what is wrong with it. */
const char *batch_peek(const uint8_t *bytes, size_t size, struct batch_header *header);

/* On failure `error` is set and decoder_next() yields nothing. */
void decoder_open(struct decoder *decoder, const uint8_t *bytes, size_t size);

enum decoded decoder_fail(struct decoder *decoder, const char *error);
enum decoded decoder_rare_op(struct decoder *decoder, uint64_t op);

static inline enum decoded decoder_next(struct decoder *decoder)
{
    struct cursor *ops = &decoder->column[COLUMN_OPS];
    if (ops->at == ops->end)
        return DECODED_DONE;
    uint64_t op = varint_get(ops);
    struct cursor *gaps = &decoder->column[decoder->gap];
    decoder->steps += varint_get(gaps);
    unsigned __int128 elapsed = ((unsigned __int128)decoder->steps * decoder->unit) >> 32;
    if (ops->overrun || gaps->overrun)
        return decoder_fail(decoder, "a column ends early");
    if (elapsed > (uint64_t)(TIME_LIMIT - decoder->from))
        return decoder_fail(decoder, "a time is out of range");
    decoder->time = decoder->from + (int64_t)elapsed;

    if (op == OP_END) {
        decoder->gap = COLUMN_AFTER;
        return DECODED_END;
    }
    if (op - OP_SITE >= SITE_LIMIT)
        return decoder_rare_op(decoder, op);
    decoder->site = (uint32_t)(op - OP_SITE);
    decoder->weight = 1;
    decoder->gap = COLUMN_INSIDE;
    return DECODED_BEGIN;
}

#endif
