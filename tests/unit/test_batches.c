/* Seeded properties of the batch format. */
#include <glib.h>

#include "trace/ingest.h"
#include "trace/stats.h"
#include "trace/timeline.h"
#include "transport/encoder.h"
#include "transport/libraries.h"

#define EVENTS 2000

static struct batch_buffer buffer;
static struct decoder decoder;

static uint64_t any_number(GRand *random)
{
    return ((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >>
           g_rand_int_range(random, 0, 64);
}

static void varints_round_trip(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint64_t i = 0; i < 200000; i++) {
        uint64_t value = i < 70000 ? i : any_number(random);
        uint8_t bytes[VARINT_MAX];
        const uint8_t *end = varint_put(bytes, value);
        struct cursor whole = {.at = bytes, .end = end};
        g_assert_cmpuint(varint_get(&whole), ==, value);
        g_assert_true(whole.at == end && !whole.overrun);
        struct cursor cut = {.at = bytes, .end = end - 1};
        varint_get(&cut);
        g_assert_true(cut.overrun);
    }
}

struct event {
    enum decoded kind;
    uint32_t site;
    uint32_t weight;
    uint64_t steps;
    struct record record;
};

static struct event any_event(GRand *random, int *depth)
{
    static const char text[] = "some\0text";
    int choice = g_rand_int_range(random, 0, 10);
    struct event event = {.kind = choice == 0            ? DECODED_RECORD
                                  : choice < 6 && *depth ? DECODED_END
                                                         : DECODED_BEGIN,
                          .site = (uint32_t)(any_number(random) % SITE_LIMIT),
                          .weight = choice % 2 ? 1 : (uint32_t)g_rand_int_range(random, 0, 1025),
                          .steps = any_number(random) >> 30};
    *depth += (event.kind == DECODED_BEGIN) - (event.kind == DECODED_END);
    event.record = (struct record){
        .kind = (uint32_t)g_rand_int_range(random, RECORD_PROCESS, RECORD_KIND_LIMIT),
        .fields = (uint32_t)g_rand_int_range(random, 0, RECORD_FIELDS + 1),
        .text = text,
        .length = (size_t)g_rand_int_range(random, 0, sizeof text)};
    for (uint32_t i = 0; i < event.record.fields; i++)
        event.record.field[i] = any_number(random);
    return event;
}

static size_t encode(GRand *random, struct event *events)
{
    struct encoder encoder;
    g_assert_true(encoder_init(&encoder));
    encoder_record(&encoder,
                   &(struct record){.kind = RECORD_RUN,
                                    .fields = RUN_FIELDS,
                                    .field = {[RUN_FROM] = 1000, [RUN_UNIT] = UINT64_C(3) << 32}},
                   0);
    for (int i = 0, depth = 0; i < EVENTS; i++) {
        struct event *event = &events[i];
        *event = any_event(random, &depth);
        if (event->kind == DECODED_BEGIN)
            encoder_begin(&encoder, event->site, event->weight, event->steps);
        else if (event->kind == DECODED_END)
            encoder_put_op(&encoder.zones, OP_END, event->steps);
        else
            encoder_record(&encoder, &event->record, event->steps);
    }
    size_t size =
        encoder_close(&encoder, (struct batch_header){.source = 7, .time = 5000}, &buffer);
    encoder_destroy(&encoder);
    return size;
}

static void expect_event(const struct event *event, int64_t time)
{
    g_assert_cmpint(decoder_next(&decoder), ==, event->kind);
    g_assert_cmpint(decoder.time, ==, time);
    if (event->kind == DECODED_BEGIN)
        g_assert_true(decoder.site == event->site && decoder.weight == event->weight);
    if (event->kind != DECODED_RECORD)
        return;
    const struct record *record = &event->record;
    g_assert_cmpuint(decoder.record.kind, ==, record->kind);
    g_assert_cmpmem(decoder.record.field, sizeof record->field, record->field,
                    sizeof record->field);
    g_assert_cmpmem(decoder.record.text, decoder.record.length, record->text, record->length);
}

static void decoding_undoes_encoding(void)
{
    static struct event events[EVENTS];
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 50; round++) {
        decoder_open(&decoder, buffer.batch, encode(random, events));
        g_assert_cmpint(decoder_next(&decoder), ==, DECODED_RECORD);
        int64_t time = 1000;
        for (int i = 0; i < EVENTS; i++)
            expect_event(&events[i], time += 3 * (int64_t)events[i].steps);
        g_assert_cmpint(decoder_next(&decoder), ==, DECODED_DONE);
        g_assert_null(decoder.error);
    }
}

/* Random records with random fields, then bytes changed at random. Meant for the sanitizers too. */
static void nonsense_is_survived(void)
{
    static struct event events[EVENTS];
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int refused = 0;
    for (int round = 0; round < 200; round++) {
        struct trace *trace = trace_new(TRACE_MEMORY_DEFAULT, true);
        size_t size = encode(random, events);
        for (int changes = round % 4; changes; changes--)
            buffer.batch[g_rand_int_range(random, 0, (int)size)] = (uint8_t)g_rand_int(random);
        refused += trace_ingest(trace, buffer.batch, size, PLACE_NONE) != NULL;
        trace_finish(trace);
        stats_free(stats_new(trace, WINDOW_WHOLE, trace->is.end, true));
        struct picture picture;
        struct cell cells[80];
        picture_take(&picture, trace, trace->is.start, trace->is.end, G_N_ELEMENTS(cells));
        for (uint32_t lane = 0; lane < trace->lanes->len; lane++)
            picture_row(&picture, lane, 0, cells);
        picture_free(&picture);
        trace_free(trace);
    }
    g_assert_cmpint(refused, >, 10);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_assert_null(libraries_load_lz4());
    g_test_add_func("/varints-round-trip", varints_round_trip);
    g_test_add_func("/decoding-undoes-encoding", decoding_undoes_encoding);
    g_test_add_func("/nonsense-is-survived", nonsense_is_survived);
    return g_test_run();
}
