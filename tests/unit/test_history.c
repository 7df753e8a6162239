/* The timeline of a long synthetic run, against the calls that went into it. */
#include <math.h>

#include "trace/ingest.h"
#include "trace/timeline.h"
#include "transport/encoder.h"
#include "transport/libraries.h"

#define START SECOND
#define CALLS_A_BATCH 8000
#define WIDTH 100

enum {
    SITE_CALL = 2,
    SITE_RARE,
    SITE_FRAMES
};

struct known {
    int64_t start;
    int64_t end;
};

struct run {
    struct trace *trace;
    GArray *calls;
    struct known rare; /* one call, in the one slow frame */
    int64_t time;
};

static void add_site(struct encoder *encoder, uint64_t id, enum site_kind kind, const char *name)
{
    encoder_record(encoder,
                   &(struct record){.kind = RECORD_SITE,
                                    .fields = SITE_FIELDS,
                                    .field = {[SITE_ID] = id, [SITE_KIND] = kind},
                                    .text = name,
                                    .length = strlen(name)},
                   0);
}

static void add_batch(struct run *run, struct encoder *encoder, GRand *random, bool slow)
{
    static struct batch_buffer buffer;
    int64_t from = run->time;
    encoder_record(
        encoder,
        &(struct record){.kind = RECORD_RUN,
                         .fields = RUN_FIELDS,
                         .field = {[RUN_FROM] = (uint64_t)from, [RUN_UNIT] = UINT64_C(1) << 32}},
        0);
    int idleness = g_rand_int_range(random, 2, 3000);
    for (int i = 0; i < CALLS_A_BATCH; i++) {
        bool rare = slow && i == CALLS_A_BATCH / 2;
        int64_t gap = g_rand_int_range(random, 1, idleness);
        int64_t length = rare ? 200 * MILLISECOND : g_rand_int_range(random, 1, 2000);
        encoder_begin(encoder, rare ? SITE_RARE : SITE_CALL, 1, (uint64_t)gap);
        encoder_put_op(&encoder->zones, OP_END, (uint64_t)length);
        struct known call = {run->time + gap, run->time + gap + length};
        g_array_append_val(run->calls, call);
        run->rare = rare ? call : run->rare;
        run->time = call.end;
    }
    encoder_record(
        encoder,
        &(struct record){
            .kind = RECORD_FRAME,
            .fields = FRAME_FIELDS,
            .field = {[FRAME_SITE] = SITE_FRAMES, [FRAME_LENGTH] = (uint64_t)(run->time - from)}},
        0);
    encoder_record(encoder, &(struct record){.kind = RECORD_RUN_END}, 0);
    size_t size =
        encoder_close(encoder, (struct batch_header){.source = 1, .time = run->time}, &buffer);
    g_assert_null(trace_ingest(run->trace, buffer.batch, size, PLACE_NONE));
}

static struct run make_run(size_t memory, int batches)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    struct run run = {.trace = trace_new(memory, true),
                      .calls = g_array_new(false, false, sizeof(struct known)),
                      .time = START};
    struct encoder encoder;
    g_assert_true(encoder_init(&encoder));
    add_site(&encoder, SITE_CALL, SITE_ZONE, "call");
    add_site(&encoder, SITE_RARE, SITE_ZONE, "rare");
    add_site(&encoder, SITE_FRAMES, SITE_FRAME, "frame");
    for (int batch = 0; batch < batches; batch++)
        add_batch(&run, &encoder, random, batch == 40);
    encoder_destroy(&encoder);
    return run;
}

static void free_run(struct run *run)
{
    trace_free(run->trace);
    g_array_unref(run->calls);
}

/* The frames' lane is made first, with their name. */
#define THREAD_LANE 1

/* Returns whether the picture was exact. Either way, its shading must add up to the time in calls.
 */
static bool check_picture(const struct run *run, int64_t from, int64_t to, double tolerance)
{
    double expected = 0;
    for (uint32_t i = 0; i < run->calls->len; i++) {
        const struct known *call = &g_array_index(run->calls, struct known, i);
        expected += (double)MAX(MIN(call->end, to) - MAX(call->start, from), 0);
    }
    struct picture picture;
    struct cell cells[WIDTH];
    picture_take(&picture, run->trace, from, to, WIDTH);
    picture_row(&picture, THREAD_LANE, 0, cells);
    double drawn = 0;
    for (int x = 0; x < WIDTH; x++)
        drawn += cells[x].busy / WIDTH;
    g_assert_cmpfloat_with_epsilon(drawn, expected / (double)(to - from), tolerance);
    picture_free(&picture);
    return picture.exact;
}

static void every_zoom_shows_the_time_in_calls(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    struct run run = make_run(TRACE_MEMORY_DEFAULT, 150);
    for (int64_t span = run.time - START; span > 100; span = span * 2 / 3) {
        int64_t from = START + (int64_t)(g_rand_double(random) * (double)(run.time - START - span));
        g_assert_true(check_picture(&run, from, from + span, 0.08));
    }
    free_run(&run);
}

static void stepping_visits_every_call(void)
{
    struct run run = make_run(TRACE_MEMORY_DEFAULT, 20);
    /* Across the end of the first chapter, which is the ninth batch's. */
    for (uint32_t i = 9 * CALLS_A_BATCH - 20; i < 9 * CALLS_A_BATCH + 20; i++) {
        const struct known *known = &g_array_index(run.calls, struct known, i);
        for (int step = -1; step <= 1; step += 2) {
            struct call call;
            struct call_query query = {
                .lane = THREAD_LANE, .time = known->start + step, .backwards = step < 0};
            g_assert_true(timeline_find(run.trace, &query, &call));
            g_assert_cmpint(call.span.start, ==, known[step].start);
            g_assert_cmpint(call.span.end, ==, known[step].end);
        }
    }
    free_run(&run);
}

static void the_cap_keeps_the_present_the_slowest_frame_and_the_outline(void)
{
    struct run run = make_run((size_t)16 << 20, 1000);
    g_assert_true(check_picture(&run, run.time - MILLISECOND, run.time, 0.08));
    g_assert_true(check_picture(&run, run.rare.start - MILLISECOND, run.rare.start, 0.08));
    g_assert_true(check_picture(&run, START, run.time, 0.03));
    g_assert_false(check_picture(&run, START, START + MILLISECOND, 0.2));

    struct call call;
    g_assert_true(timeline_find(
        run.trace, &(struct call_query){.lane = NONE, .text = "RAR", .time = START}, &call));
    g_assert_cmpint(call.span.start, ==, run.rare.start);
    free_run(&run);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_assert_null(libraries_load_lz4());
    g_test_add_func("/every-zoom", every_zoom_shows_the_time_in_calls);
    g_test_add_func("/stepping", stepping_visits_every_call);
    g_test_add_func("/cap", the_cap_keeps_the_present_the_slowest_frame_and_the_outline);
    return g_test_run();
}
