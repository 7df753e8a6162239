#include "trace/events.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "trace/gpu_stats.h"
#include "trace/history.h"
#include "transport/arguments.h"

#define FRAMES_IN_FLIGHT 4

struct listing {
    struct events *events;
    const char *template;
    uint64_t counts[ARGUMENT_LIMIT]; /* of the submissions, whose arguments they are */
};

static const char *site_name(const void *walk, uint32_t site)
{
    return trace_name(((const struct walk *)walk)->trace, walk_site(walk, site)->name)->text;
}

static const char *optional_name(const struct walk *walk, uint64_t site)
{
    const char *name = site ? site_name(walk, (uint32_t)site) : "";
    return *name ? name : NULL;
}

static const char *keep(const struct listing *listing, const char *text)
{
    return *text ? g_string_chunk_insert_const(listing->events->texts, text) : NULL;
}

static void read_command(struct listing *listing, const struct walk *walk, const uint64_t *field,
                         struct event *event)
{
    const char *template = optional_name(walk, field[ACTION_COMMAND]);
    if (!template)
        return;
    uint32_t values[ARGUMENT_LIMIT];
    char arguments[ARGUMENTS_TEXT_SIZE];
    memcpy(values, field + ACTION_ARGUMENTS, sizeof values);
    arguments_format(template, values, site_name, walk, arguments);
    g_autofree char *command = g_strndup(template, strcspn(template, " "));
    event->command = keep(listing, command);
    event->arguments = keep(listing, arguments);
    for (int i = 0; !event->depth && i < ARGUMENT_LIMIT; i++)
        listing->counts[i] += values[i];
    listing->template = event->depth ? listing->template : template;
}

static const char *read_statistics(const struct listing *listing, const struct walk *walk,
                                   const struct record *record)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < counter_count(record); i++) {
        uint64_t value;
        uint32_t name = walk_counter(walk, record, i, &value)->name;
        g_string_append_printf(text, "%s%" PRIu64 " %s", i ? ", " : "", value,
                               trace_name(walk->trace, name)->text);
    }
    return keep(listing, text->str);
}

/* A group goes by its name, and a command by its own and then whatever it has besides. */
static const char *write_line(const struct listing *listing, const struct event *event,
                              uint64_t flags)
{
    bool group = flags & ((ACTION_CLASS << CLASS_DRAW) - ACTION_CLASS);
    bool named = event->name && g_strcmp0(event->name, event->command) != 0;
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%*s", 2 * (int)MIN(event->depth, 24), "");
    if (!group && event->command)
        g_string_append_printf(line, "%s%s", event->command, named ? " " : "");
    g_string_append(line, named ? event->name : "");
    if (event->continued)
        g_string_append(line, " (continued)");
    else if (!event->depth)
        g_string_append_printf(line, " on %s%s", event->queue,
                               event->abridged ? " (only its timed parts were sent)" : "");
    else if (!group && event->arguments)
        g_string_append_printf(line, "  %s", event->arguments);
    return g_string_chunk_insert_const(listing->events->texts, line->str);
}

static void add_event(void *context, struct walk *walk, const struct record *record, int64_t time)
{
    (void)time;
    struct listing *listing = context;
    const struct stretch *stretch = &listing->events->stretch;
    const uint64_t *field = record->field;
    if (record->kind != RECORD_GPU_ACTION || !walk->source ||
        walk->source->is.process != stretch->process)
        return;
    int64_t submitted = walk_time(walk, field[GPU_SUBMITTED]);
    uint32_t queue = walk_queue(walk, record);
    if (submitted < stretch->from || submitted >= stretch->to || queue == NONE ||
        (stretch->ticket && stretch->ticket != field[GPU_TICKET]))
        return;
    if (listing->events->all->len >= EVENT_LIMIT && field[ACTION_DEPTH]) {
        listing->events->omitted++;
        return;
    }
    uint64_t flags = field[GPU_FLAGS];
    uint64_t site = field[GPU_SITE] ? field[GPU_SITE] : field[ACTION_NAME];
    bool placed = flags & ACTION_TIMED || !field[ACTION_DEPTH];
    uint32_t lane = trace_queue(walk->trace, queue)->is.lane;
    struct event event = {
        .process = trace_process(walk->trace, stretch->process),
        .id = listing->events->all->len,
        .depth = (double)MIN(field[ACTION_DEPTH], DEPTH_LIMIT - 1),
        .queue = trace_lane(walk->trace, lane)->name,
        .class = gpu_stats_class(flags),
        .name = optional_name(walk, site),
        .pipeline = optional_name(walk, field[ACTION_PIPELINE]),
        .shaders = optional_name(walk, field[ACTION_SHADERS]),
        .attachments = optional_name(walk, field[ACTION_TARGETS]),
        .statistics = read_statistics(listing, walk, record),
        .offset = placed ? (double)(submitted - stretch->from) + (double)field[GPU_WAIT] : NAN,
        .time = placed ? (double)field[GPU_LENGTH] : NAN,
        .bytes = field[GPU_BYTES] ? (double)field[GPU_BYTES] : NAN,
        .continued = flags & ACTION_CONTINUED,
        .abridged = flags & ACTION_UNLISTED,
        .estimated = flags & GPU_INFERRED,
        .lane = lane,
        .ink = site ? walk_site(walk, site)->name : NO_NAME,
        .ticket = field[GPU_TICKET]};
    read_command(listing, walk, field, &event);
    event.line = write_line(listing, &event, flags);
    g_array_append_val(listing->events->all, event);
}

static int compare_events(const void *left, const void *right)
{
    const struct event *a = left;
    const struct event *b = right;
    return a->ticket != b->ticket ? (a->ticket > b->ticket) - (a->ticket < b->ticket)
                                  : (a->id > b->id) - (a->id < b->id);
}

static void number(GArray *all)
{
    g_array_sort(all, compare_events);
    struct event *events = (struct event *)all->data;
    for (uint32_t i = all->len; i--;) {
        events[i].id = i + 1;
        for (uint32_t next = i + 1; next < all->len && events[next].depth > events[i].depth;
             next += 1 + events[next].size)
            events[i].size += 1 + events[next].size;
    }
}

static void ignore_span(void *context, const struct walk *walk, const struct span *span)
{
    (void)context;
    (void)walk;
    (void)span;
}

struct events *events_new(struct trace *trace, struct stretch stretch)
{
    struct events *events = g_new(struct events, 1);
    *events = (struct events){.stretch = stretch,
                              .all = g_array_new(false, false, sizeof(struct event)),
                              .texts = g_string_chunk_new(4096)};
    struct filter filter = {0};
    for (uint32_t index = 0; index < trace->queues->len; index++)
        if (trace_queue(trace, index)->is.process == stretch.process)
            filter_add_lane(&filter, trace_queue(trace, index)->is.lane);
    struct listing listing = {.events = events, .template = ""};
    history_scan(trace->history,
                 &(struct history_scan){.from = stretch.from,
                                        .to = stretch.to,
                                        .any_of = &filter,
                                        .handlers = {.span = ignore_span, .record = add_event},
                                        .context = &listing});
    number(events->all);
    g_auto(GStrv) words = g_strsplit(listing.template, " ", ARGUMENT_LIMIT + 1);
    GString *summary = g_string_new(NULL);
    for (int i = 0; *words && i < ARGUMENT_LIMIT && words[i + 1]; i++)
        g_string_append_printf(summary, "%s%s %" PRIu64, i ? ", " : "", words[i + 1],
                               listing.counts[i]);
    events->summary = g_string_free(summary, false);
    return events;
}

void events_free(struct events *events)
{
    if (!events)
        return;
    g_array_unref(events->all);
    g_string_chunk_free(events->texts);
    g_free(events->summary);
    g_free(events);
}

uint32_t events_series(const struct trace *trace)
{
    uint32_t best = NONE;
    uint64_t most = 0;
    for (uint32_t index = 0; index < trace->series->len; index++) {
        const struct series *series = trace_series(trace, index);
        if (series->frames && series->frames->count > most &&
            process_uses(trace_process(trace, series->is.process), GPU_API_VULKAN)) {
            best = index;
            most = series->frames->count;
        }
    }
    return best;
}

struct counting {
    uint32_t series;
    uint64_t wanted;
    struct frame frame;
    struct history_scan scan;
};

static void count_frame(void *context, const struct walk *walk, const struct span *span)
{
    (void)walk;
    struct counting *counting = context;
    if (span->series != counting->series || span->end == span->start ||
        counting->frame.number == counting->wanted)
        return;
    counting->frame =
        (struct frame){span->end, span->end - span->start, counting->frame.number + 1};
    if (counting->frame.number == counting->wanted)
        counting->scan.to = INT64_MIN;
}

/* Only a capture is sure to hold every frame from the first. */
static struct frame find_old_frame(struct trace *trace, uint32_t series, uint64_t number)
{
    struct filter filter = {0};
    filter_add_lane(&filter, trace_series(trace, series)->is.lane);
    struct counting counting = {.series = series, .wanted = number};
    counting.scan = (struct history_scan){.from = INT64_MIN,
                                          .to = INT64_MAX,
                                          .any_of = &filter,
                                          .handlers = {.span = count_frame},
                                          .context = &counting};
    if (!trace_running(trace))
        history_scan(trace->history, &counting.scan);
    return counting.frame;
}

bool events_find_frame(struct trace *trace, uint32_t series, uint64_t number,
                       struct stretch *stretch)
{
    const struct frames *frames = trace_series(trace, series)->frames;
    uint32_t index = trace_series(trace, series)->is.process;
    const struct process *process = trace_process(trace, index);
    if (number == FRAME_LAST)
        for (number = frames->count; process->is.running && frames_get(frames, number - 1) &&
                                     frames_get(frames, number)->end > process->is.settled;)
            number--;
    number = number == FRAME_SLOWEST ? frames->slowest->number : number;
    const struct frame *known = frames_get(frames, number);
    known = known ? known : frames_among_slowest(frames, number);
    if (!number || number > frames->count)
        return false;
    struct frame frame = known ? *known : find_old_frame(trace, series, number);
    *stretch = (struct stretch){index, number, 0, frame.end - frame.length, frame.end};
    return frame.number == number;
}

static double time_within(const struct events *events, struct stretch frame)
{
    double sum = 0;
    for (uint32_t i = 0; i < events->all->len; i++) {
        const struct event *event = &g_array_index(events->all, struct event, i);
        double start = (double)(events->stretch.from - frame.from) + event->offset;
        if (!event->depth)
            sum += fmax(0, fmin(start + event->time, (double)(frame.to - frame.from)) -
                               fmax(start, 0));
    }
    return sum;
}

struct events *events_new_to_blame(struct trace *trace, uint32_t series, struct stretch frame)
{
    struct stretch earlier;
    for (uint64_t back = 1; back <= FRAMES_IN_FLIGHT && back < frame.frame &&
                            events_find_frame(trace, series, frame.frame - back, &earlier);
         back++) {
        struct events *events = events_new(trace, earlier);
        if (time_within(events, frame) > (double)(frame.to - frame.from) / 2)
            return events;
        events_free(events);
    }
    return events_new(trace, frame);
}
