/* Chrome's trace JSON, an event to a line. docs/export.md lists the events. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "trace/export_calls.h"
#include "trace/tables.h"
#include "tui/columns.h"
#include "tui/export.h"

/* Linux's pids and tids are below the first. The others are for tracks that are not threads. */
#define PID_LIMIT (1U << 22)
#define TID_QUEUES 0x20000000U
#define TID_RANGES 0x30000000U

struct track {
    uint64_t tid;
    uint32_t process;
    uint32_t name_hash;
};

struct chrome {
    struct export_file *file;
    GString *out;
    const struct trace *trace;
    int64_t origin;
    uint64_t *pids;    /* by process */
    GPtrArray *quoted; /* by name; NULL until it is needed */
    uint64_t events;
    uint64_t last_id;
    struct joiner joiner;
    struct track named[LANE_LIMIT]; /* a cache: naming a track twice does no harm */
};

#define PUT(chrome, literal) g_string_append_len((chrome)->out, literal, sizeof(literal) - 1)

/* printf would take most of an export's time. */
static void put_decimal(struct chrome *chrome, uint64_t number, int decimals)
{
    char digits[24];
    char *at = digits + sizeof digits;
    for (int place = 0; number || place <= decimals; place++, number /= 10) {
        if (place && place == decimals)
            *--at = '.';
        *--at = (char)('0' + number % 10);
    }
    g_string_append_len(chrome->out, at, digits + sizeof digits - at);
}

static void put_time(struct chrome *chrome, int64_t nanoseconds)
{
    put_decimal(chrome, (uint64_t)MAX(nanoseconds, 0), 3);
}

static void put_double(struct chrome *chrome, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(chrome->out, g_ascii_dtostr(text, sizeof text, value));
}

static char *quote(const char *text)
{
    json_t *string = json_text(text);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    json_decref(string);
    return quoted;
}

static const char *quoted_name(struct chrome *chrome, uint32_t name)
{
    if (name >= chrome->quoted->len)
        g_ptr_array_set_size(chrome->quoted, (int)name + 1);
    if (!chrome->quoted->pdata[name])
        chrome->quoted->pdata[name] = quote(trace_name(chrome->trace, name)->text);
    return chrome->quoted->pdata[name];
}

/* The start of an event's text. */
#define KIND(phase, category) "{\"ph\":\"" phase "\",\"cat\":\"" category "\",\"name\":"

/* An event stays open for more members until the next one begins. */
static void begin_event(struct chrome *chrome, const char *kind, const char *name, uint32_t process,
                        uint64_t tid, int64_t time)
{
    export_spill(chrome->file);
    if (chrome->events++)
        PUT(chrome, "},\n");
    g_string_append(chrome->out, kind);
    g_string_append(chrome->out, name);
    PUT(chrome, ",\"pid\":");
    put_decimal(chrome, chrome->pids[process], 0);
    PUT(chrome, ",\"tid\":");
    put_decimal(chrome, tid, 0);
    PUT(chrome, ",\"ts\":");
    put_time(chrome, time - chrome->origin);
}

static void put_duration(struct chrome *chrome, int64_t duration)
{
    PUT(chrome, ",\"dur\":");
    put_time(chrome, duration);
}

static void put_id(struct chrome *chrome)
{
    PUT(chrome, ",\"id\":");
    put_decimal(chrome, chrome->last_id, 0);
}

/* Leaves `args` open after the name. */
static void begin_metadata(struct chrome *chrome, const char *what, uint32_t process, uint64_t tid,
                           const char *name)
{
    g_autofree char *quoted = quote(name);
    begin_event(chrome, KIND("M", "__metadata"), what, process, tid, chrome->origin);
    g_string_append_printf(chrome->out, ",\"args\":{\"name\":%s", quoted);
}

static void name_track(struct chrome *chrome, uint32_t process, uint64_t tid, const char *name)
{
    struct track track = {tid, process, g_str_hash(name)};
    struct track *known = &chrome->named[(tid + (tid >> 16) + process * 257UL) % LANE_LIMIT];
    if (!*name || memcmp(known, &track, sizeof track) == 0)
        return;
    *known = track;
    begin_metadata(chrome, "\"thread_name\"", process, tid, name);
    PUT(chrome, "}");
}

static void put_call(void *context, const struct whole_call *call)
{
    struct chrome *chrome = context;
    begin_event(chrome, call->unfinished ? KIND("B", "zone") : KIND("X", "zone"),
                quoted_name(chrome, call->name), call->process, call->tid, call->start);
    if (!call->unfinished)
        put_duration(chrome, call->end - call->start);
    bool has_value = call->has_value && isfinite(call->value);
    if (call->weight == 1 && !call->text && !has_value)
        return;
    PUT(chrome, ",\"args\":{");
    if (call->weight != 1)
        g_string_append_printf(chrome->out, "\"weight\":%u,", call->weight);
    if (call->text) {
        g_autofree char *text = quote(call->text);
        g_string_append_printf(chrome->out, "\"text\":%s,", text);
    }
    if (has_value) {
        PUT(chrome, "\"value\":");
        put_double(chrome, call->value);
        PUT(chrome, ",");
    }
    chrome->out->str[chrome->out->len - 1] = '}';
}

/* Zones that belong to no thread may overlap, so each row of them is a track. */
static void put_range(struct chrome *chrome, uint32_t process, const struct span *span)
{
    struct whole_call call = {.start = span->start,
                              .end = span->end,
                              .tid = TID_RANGES + span->depth,
                              .process = process,
                              .name = span->name,
                              .weight = 1};
    name_track(chrome, process, call.tid, "ranges");
    put_call(chrome, &call);
}

static void put_async(struct chrome *chrome, const struct walk *walk, const struct span *span)
{
    bool frame = span->kind == SITE_FRAME;
    const char *name = quoted_name(chrome, span->name);
    uint32_t process = walk->source->is.process;
    chrome->last_id++;
    begin_event(chrome, frame ? KIND("b", "frame") : KIND("b", "span"), name, process, walk->tid,
                span->start);
    put_id(chrome);
    begin_event(chrome, frame ? KIND("e", "frame") : KIND("e", "span"), name, process, walk->tid,
                span->end);
    put_id(chrome);
}

static void put_point(struct chrome *chrome, const struct walk *walk, const struct span *span)
{
    if (!isfinite(span->value))
        return;
    begin_event(chrome, KIND("C", "plot"), quoted_name(chrome, span->name),
                walk->source->is.process, walk->tid, span->start);
    PUT(chrome, ",\"args\":{\"value\":");
    put_double(chrome, span->value);
    PUT(chrome, "}");
}

static void put_launch(struct chrome *chrome, const struct walk *walk, const struct span *span,
                       uint64_t queue_tid)
{
    const uint64_t *field = walk->record->field;
    uint32_t process = walk->source->is.process;
    uint64_t tid = field[GPU_THREAD] ? field[GPU_THREAD] : chrome->pids[process];
    int64_t submitted = MIN(walk_time(walk, field[GPU_SUBMITTED]), span->start);
    begin_event(chrome, KIND("X", "zonetop_launch"), "\"launch\"", process, tid, submitted);
    g_string_append_printf(chrome->out, ",\"dur\":0,\"args\":{\"correlation\":%" PRIu64 "}",
                           chrome->last_id);
    begin_event(chrome, KIND("s", "ac2g"), "\"ac2g\"", process, tid, submitted);
    put_id(chrome);
    begin_event(chrome, KIND("f", "ac2g"), "\"ac2g\"", process, queue_tid, span->start);
    put_id(chrome);
    PUT(chrome, ",\"bp\":\"e\"");
}

static const char *work_kind(const struct record *record, const struct name *name)
{
    return record->kind == RECORD_GPU_ACTION        ? KIND("X", "gpu_user_annotation")
           : !(record->field[GPU_FLAGS] & GPU_COPY) ? KIND("X", "kernel")
           : strcasestr(name->text, "memset")       ? KIND("X", "gpu_memset")
                                                    : KIND("X", "gpu_memcpy");
}

static void put_work(struct chrome *chrome, const struct walk *walk, const struct span *span)
{
    const struct trace *trace = chrome->trace;
    const struct record *record = walk->record;
    const uint64_t *field = record->field;
    uint32_t process = walk->source->is.process;
    uint64_t tid = TID_QUEUES + MIN(span->lane, LANE_LIMIT);
    name_track(chrome, process, tid,
               span->lane == NONE ? "GPU" : trace_lane(trace, span->lane)->name);
    begin_event(chrome, work_kind(record, trace_name(trace, span->name)),
                quoted_name(chrome, span->name), process, tid, span->start);
    put_duration(chrome, span->end - span->start);
    if (record->kind == RECORD_GPU_ACTION)
        return;
    g_string_append_printf(chrome->out,
                           ",\"args\":{\"device\":%u,\"stream\":%" PRId64
                           ",\"correlation\":%" PRIu64 ",\"bytes\":%" PRId64 "%s}",
                           trace_name(trace, walk_site(walk, field[GPU_DEVICE])->name)->is.line,
                           (int64_t)field[GPU_QUEUE], ++chrome->last_id, (int64_t)field[GPU_BYTES],
                           field[GPU_FLAGS] & GPU_INFERRED ? ",\"timing\":\"inferred\""
                           : span->estimated               ? ",\"timing\":\"sampled\""
                                                           : "");
    put_launch(chrome, walk, span, tid);
}

static void on_span(void *context, const struct walk *walk, const struct span *span)
{
    struct chrome *chrome = context;
    if (!walk->record)
        joiner_add_span(&chrome->joiner, walk, span);
    else if (span->kind == SITE_GPU)
        put_work(chrome, walk, span);
    else if (span->kind == SITE_PLOT)
        put_point(chrome, walk, span);
    else if (trace_name(chrome->trace, span->name)->is.kind == SITE_ZONE)
        put_range(chrome, walk->source->is.process, span);
    else
        put_async(chrome, walk, span);
}

static void on_record(void *context, struct walk *walk, const struct record *record, int64_t time)
{
    struct chrome *chrome = context;
    uint32_t process = walk->source->is.process;
    joiner_add_record(&chrome->joiner, walk, record);
    if (record->kind != RECORD_RUN && record->kind != RECORD_MESSAGE)
        return;
    g_autofree char *text = record_text(record);
    if (record->kind == RECORD_RUN) {
        name_track(chrome, process, walk->tid, text);
    } else {
        g_autofree char *quoted = quote(text);
        begin_event(chrome, KIND("i", "message"), quoted, process, walk->tid, time);
        PUT(chrome, ",\"s\":\"t\"");
    }
}

/* Processes on different hosts, or before and after an exec, can have the same pid. */
static void put_processes(struct chrome *chrome)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (uint32_t index = 0; index < chrome->trace->processes->len; index++) {
        const struct process *process = trace_process(chrome->trace, index);
        uint64_t *pid = &chrome->pids[index];
        for (*pid = (uint64_t)process->is.pid; g_hash_table_contains(taken, pid);)
            *pid += PID_LIMIT;
        if (!trace_shows_process(chrome->trace, index))
            continue;
        g_hash_table_add(taken, pid);
        begin_metadata(chrome, "\"process_name\"", index, 0, process->name);
        PUT(chrome, "}");
    }
}

static void put_counts(struct chrome *chrome)
{
    const struct trace *trace = chrome->trace;
    struct stats *stats = stats_new(trace, WINDOW_WHOLE, trace->is.end, true);
    EACH_ITEM(stats->zones, struct row, row) {
        uint32_t process;
        if (row->name->is.kind != SITE_ZONE || !row->estimated ||
            !g_ptr_array_find(trace->processes, row->process, &process))
            continue;
        begin_metadata(chrome, "\"zonetop_count\"", process, 0, row->text);
        g_string_append_printf(chrome->out, ",\"count\":%" PRIu64 "}", export_whole(row->count));
    }
    stats_free(stats);
}

void export_chrome(struct export_file *file, struct export_pass *pass)
{
    static const struct walk_handlers handlers = {.span = on_span, .record = on_record};
    g_autofree uint64_t *pids = g_new(uint64_t, pass->trace->processes->len);
    g_autoptr(GPtrArray) quoted = g_ptr_array_new_with_free_func(free);
    g_autofree struct chrome *chrome = g_new(struct chrome, 1);
    *chrome = (struct chrome){.file = file,
                              .out = file->buffer,
                              .trace = pass->trace,
                              .origin = export_origin(pass->trace),
                              .pids = pids,
                              .quoted = quoted,
                              .joiner = {.call = put_call, .context = chrome}};
    PUT(chrome, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
    put_processes(chrome);
    export_scan(pass, &handlers, chrome);
    joiner_finish(&chrome->joiner);
    put_counts(chrome);
    g_string_append(chrome->out, chrome->events ? "}\n]}\n" : "]}\n");
}
