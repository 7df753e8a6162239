#include "libclient/publisher/codes.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define BYTES_LIMIT (16U << 20)

struct code {
    struct code *next;
    uint64_t field[CODE_FIELDS];
    size_t length;
    char text[];
};

static void write_code(struct feed *feed, const struct code *code)
{
    struct record record = {
        .kind = RECORD_CODE, .fields = CODE_FIELDS, .text = code->text, .length = code->length};
    memcpy(record.field, code->field, sizeof code->field);
    /* Not feed_write(), as a run may be open. */
    encoder_record(&feed->encoder, &record, 0);
}

uint32_t codes_find(struct codes *codes, struct feed *feed, enum code_kind kind, uint64_t stamp,
                    const char *text, size_t length)
{
    struct code **bucket = &codes->buckets[XXH3_64bits(text, length) % CODE_BUCKETS];
    for (const struct code *code = *bucket; code; code = code->next)
        if (code->field[CODE_KIND] == kind && code->field[CODE_STAMP] == stamp &&
            code->length == length && memcmp(code->text, text, length) == 0)
            return (uint32_t)code->field[CODE_ID];
    bool room = CODE_FIRST + codes->count < CODE_ID_LIMIT && codes->bytes < BYTES_LIMIT &&
                encoder_size(&feed->encoder) < ENCODER_LIMIT;
    struct code *code = room ? malloc(sizeof *code + length) : NULL;
    if (!code)
        return CODE_UNKNOWN;
    *code = (struct code){
        *bucket,
        {[CODE_ID] = CODE_FIRST + codes->count++, [CODE_KIND] = kind, [CODE_STAMP] = stamp},
        length};
    memcpy(code->text, text, length);
    *bucket = code;
    codes->bytes += length;
    write_code(feed, code);
    return (uint32_t)code->field[CODE_ID];
}

void codes_describe(const struct codes *codes, struct feed *feed)
{
    for (int i = 0; i < CODE_BUCKETS; i++) {
        for (const struct code *code = codes->buckets[i]; code; code = code->next) {
            if (encoder_size(&feed->encoder) >= ENCODER_TARGET)
                feed_send(feed);
            write_code(feed, code);
        }
    }
}

void codes_clear(struct codes *codes)
{
    for (int i = 0; i < CODE_BUCKETS; i++)
        for (struct code *code; (code = codes->buckets[i]); free(code))
            codes->buckets[i] = code->next;
}
