#include "trace/steps.h"

#include "trace/account.h"
#include "trace/period.h"
#include "trace/tables.h"
#include "trace/trace.h"

#define BEAT_LIMIT 65536
#define DEEPEST_RANGE 3
#define NAME_LIMIT 48

/* A loop that ends sooner was part of starting up. */
#define LASTING (5 * SECOND)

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

static bool begins_step(const struct steps *steps, const struct beat *beat)
{
    return steps->is.symbol && (beat->symbol == steps->is.symbol || beat->name == steps->is.name);
}

static uint32_t count_steps(const struct steps *steps, int64_t since)
{
    const GArray *beats = steps->beats[steps->is.source];
    uint32_t count = 0;
    for (uint32_t i = 0; beats && i < beats->len; i++)
        count += g_array_index(beats, struct beat, i).time >= since &&
                 begins_step(steps, &g_array_index(beats, struct beat, i));
    return count;
}

static void begin_step(struct trace *trace, struct steps *steps, int64_t time)
{
    if (steps->is.began && time > steps->is.began && !steps->is.interrupted)
        account_span(trace,
                     &(struct span){.kind = SITE_FRAME,
                                    .series = steps->is.series,
                                    .start = steps->is.began,
                                    .end = time},
                     0);
    steps->is.interrupted = false;
    steps->is.first = steps->is.began ? steps->is.first : time;
    steps->is.began = MAX(steps->is.began, time);
}

static void add(struct trace *trace, struct process *process, uint32_t source, struct beat beat)
{
    struct steps *steps = &process->steps;
    GArray *beats = beats_of(steps, (int)source);
    if (beats->len == BEAT_LIMIT)
        g_array_remove_range(beats, 0, BEAT_LIMIT / 2);
    g_array_append_val(beats, beat);
    if (steps->is.source == source && begins_step(steps, &beat))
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

/* Copies are left out, as loading a model is a loop of them. A step is best begun after a wait or a
 * pause. */
void steps_add_launch(struct trace *trace, uint32_t index, const struct job *job)
{
    struct process *process = trace_process(trace, index);
    process->steps.is.waited |= job->blocked != 0;
    if (!wanted(process) || job->topic == TOPIC_COPY)
        return;
    int64_t pause = CLAMP(job->submitted - process->steps.is.launched, 0, MILLISECOND);
    pause += process->steps.is.waited ? MILLISECOND : 0;
    process->steps.is.waited = false;
    process->steps.is.launched = job->submitted;
    add(trace, process, FROM_LAUNCHES,
        (struct beat){
            .time = job->start, .symbol = job->symbol, .name = job->name, .merit = (double)pause});
}

void steps_interrupt(struct steps *steps)
{
    steps->is.interrupted = steps->is.source == FROM_LAUNCHES;
    if (steps->beats[FROM_LAUNCHES])
        g_array_set_size(steps->beats[FROM_LAUNCHES], 0);
}

/* The series leaves the chart. If it was a `mistake`, it leaves the tables too. */
static void give_up(struct trace *trace, struct steps *steps, bool mistake)
{
    if (!steps->is.symbol)
        return;
    struct frames *frames = trace_series(trace, steps->is.series)->frames;
    if (frames)
        *frames = (struct frames){0};
    if (mistake)
        trace_forget_series(trace, steps->is.series);
    steps->is.symbol = 0;
    steps->is.began = 0;
}

/* The series' name says what was chosen. Steps that began after `since` are counted at once. */
static void choose(struct trace *trace, uint32_t process, uint32_t source,
                   const struct period *period, int64_t since)
{
    struct steps *steps = &trace_process(trace, process)->steps;
    g_autofree char *brief = name_brief(trace_name(trace, period->name));
    g_autofree char *valid = g_utf8_make_valid(brief, -1);
    if (source == FROM_LAUNCHES)
        valid[strcspn(valid, "<")] = '\0';
    if (g_utf8_strlen(valid, -1) > NAME_LIMIT)
        *g_utf8_offset_to_pointer(valid, NAME_LIMIT) = '\0';
    g_autofree char *text =
        source == FROM_RANGES ? g_strdup_printf("auto: from NVTX range %s", valid)
        : period->beats == 1  ? g_strdup_printf("auto: each %s", valid)
                              : g_strdup_printf("auto: %u kernels from %s", period->beats, valid);
    if ((steps->is.series = tables_frame_series(trace, process, text)) == NONE)
        return;
    steps->is.source = source;
    steps->is.symbol = period->symbol;

    /* A launch's symbol also depends on the kernel before it, which logging may change. */
    steps->is.name = source == FROM_LAUNCHES ? period->name : NO_NAME;
    if (count_steps(steps, period->since) > period->steps + period->steps / 4)
        steps->is.name = NO_NAME;
    const GArray *beats = steps->beats[source];
    for (const struct beat *beat = (struct beat *)beats->data;
         beat < (struct beat *)beats->data + beats->len; beat++)
        if (beat->time >= since && begins_step(steps, beat))
            begin_step(trace, steps, beat->time);
}

void steps_advance(struct trace *trace, uint32_t index, int64_t now, bool final)
{
    struct process *process = trace_process(trace, index);
    struct steps *steps = &process->steps;
    if (!wanted(process)) {
        give_up(trace, steps, process->is.marks_frames);
        steps_clear(steps);
        return;
    }
    if (!final && now - steps->is.judged < SECOND)
        return;
    steps->is.judged = now;
    struct period found[STEP_SOURCES] = {0};
    for (int source = 0; source < STEP_SOURCES; source++)
        if (steps->beats[source])
            found[source] = period_find(steps->beats[source], source == FROM_LAUNCHES);

    /* Ranges have better names, but a library's may come many times a step. */
    uint32_t source =
        found[FROM_RANGES].symbol && 2 * found[FROM_RANGES].length >= found[FROM_LAUNCHES].length
            ? FROM_RANGES
            : FROM_LAUNCHES;
    const struct period *best = &found[source];
    if (!best->symbol)
        return;

    /* A choice stands while it comes about as often as the best does. */
    uint32_t count = count_steps(steps, best->since);
    bool inner = count > 3 * (best->steps + 1) / 2;
    bool gone = count < best->steps / 4 + 1;
    if (!inner && !gone && source >= steps->is.source)
        return;
    bool mistake = !steps->is.symbol || inner || steps->is.began - steps->is.first < LASTING;
    int64_t since = mistake ? 0 : steps->is.began;
    give_up(trace, steps, mistake);
    choose(trace, index, source, best, since);
}
