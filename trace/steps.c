#include "trace/steps.h"

#include "trace/account.h"
#include "trace/period.h"
#include "trace/tables.h"

#define BEAT_LIMIT 65536
#define DEEPEST_RANGE 3
#define NAME_LIMIT 48

void steps_clear(struct steps *steps)
{
    for (int source = 0; source < STEP_SOURCES; source++)
        g_clear_pointer(&steps->beats[source], g_array_unref);
}

static GArray *beats_of(struct steps *steps, int source)
{
    if (!steps->beats[source])
        steps->beats[source] = g_array_new(false, false, sizeof(struct beat));
    return steps->beats[source];
}

/* A summary keeps the choice. The beats would only make every file larger. */
void steps_archive(struct archive *archive, struct steps *steps, const struct sizes *sizes)
{
    ARCHIVE(archive, steps->is);
    archive_require(archive, steps->is.source < STEP_SOURCES && steps->is.lane <= sizes->lanes &&
                                 (!steps->is.symbol || steps->is.series < sizes->series));
}

static bool wanted(const struct process *process)
{
    return process->is.settings.value[SETTING_FRAME] == FRAME_AUTO && !process->is.marks_frames;
}

static void begin_step(struct trace *trace, struct steps *steps, int64_t time)
{
    if (steps->is.began && time > steps->is.began)
        account_span(trace,
                     &(struct span){.kind = SITE_FRAME,
                                    .series = steps->is.series,
                                    .start = steps->is.began,
                                    .end = time},
                     0);
    steps->is.began = MAX(steps->is.began, time);
}

static void add(struct trace *trace, struct process *process, uint32_t source, struct beat beat)
{
    struct steps *steps = &process->steps;
    GArray *beats = beats_of(steps, (int)source);
    if (beats->len == BEAT_LIMIT)
        g_array_remove_range(beats, 0, BEAT_LIMIT / 2);
    g_array_append_val(beats, beat);
    if (steps->is.source == source && steps->is.symbol == beat.symbol)
        begin_step(trace, steps, beat.time);
}

/* The ranges of one thread are followed: the main one's, if it has any. */
void steps_add_range(struct trace *trace, const struct span *span)
{
    const struct lane *lane = trace_lane(trace, span->lane);
    struct process *process = trace_process(trace, lane->is.process);
    struct steps *steps = &process->steps;
    if (!wanted(process) || span->depth > DEEPEST_RANGE || span->weight != 1)
        return;
    if (steps->is.lane != span->lane + 1) {
        if (steps->is.lane && (int64_t)lane->is.tid != process->is.pid)
            return;
        steps->is.lane = span->lane + 1;
        g_array_set_size(beats_of(steps, FROM_RANGES), 0);
    }
    add(trace, process, FROM_RANGES,
        (struct beat){.time = span->start,
                      .symbol = trace_name(trace, span->name)->is.range + span->depth,
                      .name = span->name,
                      .merit = -(double)span->depth});
}

void steps_add_launch(struct trace *trace, uint32_t index, const struct job *job, int64_t pause)
{
    struct process *process = trace_process(trace, index);
    if (wanted(process))
        add(trace, process, FROM_LAUNCHES,
            (struct beat){.time = job->start,
                          .symbol = job->symbol,
                          .name = job->name,
                          .merit = (double)CLAMP(pause, 0, 10 * MILLISECOND)});
}

/* A series that has been given up leaves the chart, and in time the tables. */
static void give_up(const struct trace *trace, struct steps *steps)
{
    struct frames *frames = steps->is.symbol ? trace_series(trace, steps->is.series)->frames : NULL;
    if (frames)
        *frames = (struct frames){0};
    steps->is.symbol = 0;
    steps->is.began = 0;
}

/* The series' name says what was chosen. */
static void choose(struct trace *trace, uint32_t process, uint32_t source,
                   const struct period *period)
{
    struct steps *steps = &trace_process(trace, process)->steps;
    g_autofree char *brief = name_brief(trace_name(trace, period->name));
    g_autofree char *valid = g_utf8_make_valid(brief, -1);
    if (g_utf8_strlen(valid, -1) > NAME_LIMIT)
        *g_utf8_offset_to_pointer(valid, NAME_LIMIT) = '\0';
    g_autofree char *text =
        source == FROM_RANGES ? g_strdup_printf("auto: from NVTX range %s", valid)
        : period->beats == 1  ? g_strdup_printf("auto: each %s", valid)
                              : g_strdup_printf("auto: %u launches from %s", period->beats, valid);
    give_up(trace, steps);
    if ((steps->is.series = tables_frame_series(trace, process, text)) == NONE)
        return;
    steps->is.source = source;
    steps->is.symbol = period->symbol;
    steps->is.length = period->length;
    const GArray *beats = steps->beats[source];
    for (uint32_t i = 0; i < beats->len; i++)
        if (g_array_index(beats, struct beat, i).symbol == period->symbol)
            begin_step(trace, steps, g_array_index(beats, struct beat, i).time);
}

void steps_advance(struct trace *trace, uint32_t index, int64_t now, bool final)
{
    struct process *process = trace_process(trace, index);
    struct steps *steps = &process->steps;
    if (!wanted(process)) {
        give_up(trace, steps);
        steps_clear(steps);
        return;
    }
    if (!final && now - steps->is.judged < SECOND)
        return;
    steps->is.judged = now;
    struct period found[STEP_SOURCES] = {0};
    for (int source = 0; source < STEP_SOURCES; source++) {
        if (steps->beats[source])
            found[source] = period_find(steps->beats[source]);
    }

    /* Ranges have better names, but a library's may come many times a step. */
    uint32_t source =
        found[FROM_RANGES].symbol && 2 * found[FROM_RANGES].length >= found[FROM_LAUNCHES].length
            ? FROM_RANGES
            : FROM_LAUNCHES;
    const struct period *best = &found[source];
    if (!best->symbol || (best->symbol == steps->is.symbol && source == steps->is.source))
        return;
    /* A choice stands unless its symbol has gone, or has turned out to come several times a step.
     */
    bool gone =
        !final && now - steps->is.began > MAX(10 * MAX(steps->is.length, best->length), 5 * SECOND);
    const GArray *own = steps->beats[steps->is.source];
    bool better =
        own && period_count(own, steps->is.symbol, best->since) > 3 * (best->steps + 1) / 2;
    if (!steps->is.symbol || gone || better || source < steps->is.source)
        choose(trace, index, source, best);
}
