#include "trace/tables.h"

#include <inttypes.h>
#include <string.h>

#include "trace/demangle.h"

#define PLACES_LIMIT 1024
#define QUEUE_LIMIT 4096
#define DEVICE_QUEUE_LIMIT 256
#define FRAME_SERIES_LIMIT 256
#define MEASURE_EVERY 1024

/* Roughly what an entry costs besides its text: the struct, the index and malloc's share. */
#define ENTRY_BYTES 192

static void name_free(struct name *name)
{
    g_free(name->text);
    g_free(name->places);
    g_free(name);
}

static void process_free(struct process *process)
{
    g_free(process->name);
    g_free(process->host);
    g_free(process->command);
    g_free(process->notice);
    g_free(process->fault);
    steps_clear(&process->steps);
    g_free(process);
}

static void source_free(struct source *source)
{
    g_array_unref(source->sites);
    g_array_unref(source->codes);
    g_free(source);
}

static void series_free(struct series *series)
{
    g_free(series->frames);
    g_free(series);
}

static void lane_free(struct lane *lane)
{
    g_free(lane->name);
    g_array_unref(lane->open);
    doings_clear(&lane->doings);
    g_free(lane);
}

static uint32_t append(GPtrArray *array, void *item)
{
    g_ptr_array_add(array, item);
    return array->len - 1;
}

static uint32_t look_up(const struct trace *trace, const char *key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(trace->index, key)) - 1;
}

static uint32_t remember(struct trace *trace, const char *key, uint32_t index)
{
    g_hash_table_insert(trace->index, g_strdup(key), GUINT_TO_POINTER(index + 1));
    trace->table_bytes += ENTRY_BYTES + 2 * strlen(key);
    return index;
}

void tables_measure(struct trace *trace)
{
    trace->tally_bytes = tally_bytes(trace->past) + tally_bytes(trace->current);
    for (const GList *link = trace->recent.head; link; link = link->next)
        trace->tally_bytes += tally_bytes(link->data);
    trace->additions = 0;
}

static bool room(struct trace *trace)
{
    if (!trace->is.crowded && ++trace->additions > MEASURE_EVERY + trace->series->len / 16)
        tables_measure(trace);
    if (!trace->is.crowded && trace->table_bytes + trace->tally_bytes > trace->table_limit) {
        trace->is.crowded = true;
        trace_log(trace, LOG_NOTICE, trace->is.end, NONE,
                  g_strdup("the memory cap is reached: new names are counted under (other); see "
                           "--max-memory"));
    }
    return !trace->is.crowded;
}

bool tables_room(struct trace *trace, size_t bytes)
{
    bool fits = room(trace);
    trace->table_bytes += fits ? bytes : 0;
    return fits;
}

uint32_t tables_intern(struct trace *trace, struct interned *table, const void *item)
{
    uint32_t index = interned_find(table, item);
    size_t bytes = 2 * (g_array_get_element_size(table->items) + 2 * sizeof index);
    return index != NONE || !tables_room(trace, bytes) ? index : interned_add(table, item);
}

static uint32_t hash_without_numbers(const char *text)
{
    uint32_t hash = 0;
    for (; *text; text++)
        hash = g_ascii_isdigit(*text) ? hash : hash * 33 + (uint8_t)*text;
    return hash | 1U << 31;
}

/* Only devices are told apart by their line and UUID, and functions by their file. */
static uint32_t find_name(struct trace *trace, enum site_kind kind, const char *text, uint32_t line,
                          const char *uuid)
{
    line = kind == SITE_DEVICE ? line : 0;
    uuid = kind == SITE_DEVICE || kind == SITE_FUNCTION ? uuid : "";
    g_autofree char *key = g_strdup_printf("name %d %u %s %s", kind, line, uuid, text);
    uint32_t index = look_up(trace, key);
    if (index != NONE || !room(trace))
        return index;
    struct name *name = g_new(struct name, 1);
    *name = (struct name){.text = g_strdup(text),
                          .places = g_strdup(uuid),
                          .is = {.kind = kind, .index = trace->names->len, .line = line}};
    return remember(trace, key, append(trace->names, name));
}

uint32_t tables_name(struct trace *trace, enum site_kind kind, const char *text, const char *file)
{
    return find_name(trace, kind, text, 0, file);
}

void tables_init(struct trace *trace)
{
    trace->names = g_ptr_array_new_with_free_func((GDestroyNotify)name_free);
    trace->processes = g_ptr_array_new_with_free_func((GDestroyNotify)process_free);
    trace->sources = g_ptr_array_new_with_free_func((GDestroyNotify)source_free);
    trace->series = g_ptr_array_new_with_free_func((GDestroyNotify)series_free);
    trace->lanes = g_ptr_array_new_with_free_func((GDestroyNotify)lane_free);
    trace->queues = g_ptr_array_new_with_free_func((GDestroyNotify)queue_free);
    trace->devices = g_ptr_array_new_with_free_func((GDestroyNotify)device_free);
    trace->boards = g_ptr_array_new_with_free_func((GDestroyNotify)board_free);
    trace->index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    find_name(trace, SITE_ZONE, "(other)", 0, "");
    trace->threads = INTERNED(struct thread, name);
    stacks_init(trace);
    locks_init(&trace->locks);
    pools_init(&trace->pools);
}

void tables_destroy(struct trace *trace)
{
    GPtrArray *arrays[] = {trace->names, trace->processes, trace->sources, trace->series,
                           trace->lanes, trace->queues,    trace->devices, trace->boards};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_ptr_array_unref(arrays[i]);
    g_hash_table_unref(trace->index);
    interned_clear(&trace->threads);
    stacks_clear(&trace->stacks);
    locks_clear(&trace->locks);
    pools_clear(&trace->pools);
}

struct lane *lane_new(void)
{
    struct lane *lane = g_new0(struct lane, 1);
    lane->open = g_array_new(false, false, sizeof(uint32_t));
    return lane;
}

struct source *source_new(void)
{
    struct source *source = g_new0(struct source, 1);
    source->sites = g_array_new(false, false, sizeof(struct site));
    source->codes = g_array_new(false, true, sizeof(uint32_t));
    return source;
}

static uint32_t add_lane(struct trace *trace, enum lane_kind kind, uint32_t process,
                         const char *name)
{
    if (trace->lanes->len >= LANE_LIMIT)
        return NONE;
    struct lane *lane = lane_new();
    lane->name = g_strdup(name);
    lane->is.kind = kind;
    lane->is.process = process;
    return append(trace->lanes, lane);
}

static uint32_t add_series(struct trace *trace, uint32_t process, uint32_t name)
{
    struct series *series = g_new(struct series, 1);
    *series = (struct series){.is = {.process = process, .name = name, .lane = NONE}};
    enum site_kind kind = trace_name(trace, name)->is.kind;
    if (kind == SITE_FRAME || kind == SITE_PLOT)
        series->is.lane = add_lane(trace, kind == SITE_FRAME ? LANE_FRAMES : LANE_PLOT, process,
                                   trace_name(trace, name)->text);
    if (kind == SITE_FRAME && trace->is.frame_series++ < FRAME_SERIES_LIMIT) {
        series->frames = g_new0(struct frames, 1);
        trace->table_bytes += sizeof *series->frames;
    }
    return append(trace->series, series);
}

static uint32_t find_series(struct trace *trace, uint32_t process, uint32_t name)
{
    char key[40];
    g_snprintf(key, sizeof key, "series %u %u", process, name);
    uint32_t index = look_up(trace, key);
    if (index != NONE || (name != NAME_OTHER && !room(trace)))
        return index;
    return remember(trace, key, add_series(trace, process, name));
}

uint32_t tables_frame_series(struct trace *trace, uint32_t process, const char *text)
{
    uint32_t name = find_name(trace, SITE_FRAME, text, 0, "");
    return name == NONE ? NONE : find_series(trace, process, name);
}

char *record_part(const struct record *record, int part)
{
    const char *at = record->text;
    size_t left = record->length;
    for (; part > 0 && left; part--) {
        size_t skip = MIN(strnlen(at, left) + 1, left);
        at += skip;
        left -= skip;
    }
    return g_strndup(left ? at : "", MIN(left, TEXT_LIMIT));
}

char *record_text(const struct record *record)
{
    return record_part(record, 0);
}

static uint32_t find_process(struct trace *trace, uint64_t identity, const struct record *record)
{
    char key[40];
    g_snprintf(key, sizeof key, "process %" PRIx64, identity);
    uint32_t index = look_up(trace, key);
    if (index != NONE)
        return index;
    struct process *process = g_new(struct process, 1);
    *process =
        (struct process){.name = record_part(record, 0),
                         .host = record_part(record, 1),
                         .command = record_part(record, 2),
                         .notice = g_strdup(""),
                         .fault = g_strdup(""),
                         .is = {.identity = identity, .pid = (int64_t)record->field[PROCESS_PID]}};
    trace->table_bytes += record->length;
    index = remember(trace, key, append(trace->processes, process));
    process->is.other = find_series(trace, index, NAME_OTHER);
    return index;
}

struct source_key {
    char text[32];
};

static struct source_key source_key(uint64_t id)
{
    struct source_key key;
    g_snprintf(key.text, sizeof key.text, "source %" PRIx64, id);
    return key;
}

struct source *tables_find_source(const struct trace *trace, uint64_t id)
{
    uint32_t index = look_up(trace, source_key(id).text);
    return index == NONE ? NULL : trace_source(trace, index);
}

static void put_site(struct trace *trace, struct source *source, uint32_t id, uint32_t series,
                     uint32_t name)
{
    for (struct site unnamed = {.series = NONE, .name = NONE}; source->sites->len <= id;) {
        g_array_append_val(source->sites, unnamed);
        trace->table_bytes += sizeof unnamed;
    }
    g_array_index(source->sites, struct site, id).series = series;
    g_array_index(source->sites, struct site, id).name = name;
}

struct source *tables_source(struct trace *trace, uint64_t id, const struct record *process)
{
    static const struct record unknown = {.text = "(unknown)", .length = 9};
    struct source *source = tables_find_source(trace, id);
    /* New processes are let in for a while after new names no longer are. */
    if (source || (!room(trace) && trace->table_bytes > trace->table_limit / 2 * 3))
        return source;
    source = source_new();
    source->is.id = id;
    source->is.ended = true; /* until it is described */
    source->is.process = process ? find_process(trace, process->field[PROCESS_IDENTITY], process)
                                 : find_process(trace, id, &unknown);
    put_site(trace, source, SITE_OTHER, trace_process(trace, source->is.process)->is.other,
             NAME_OTHER);
    remember(trace, source_key(id).text, append(trace->sources, source));
    return source;
}

static void add_place(struct trace *trace, struct name *name, const struct record *site)
{
    g_autofree char *file = record_part(site, 1);
    bool nvtx = strcmp(file, NVTX_FILE) == 0;
    g_autofree char *place =
        nvtx ? g_strdup(NVTX_FILE "\n")
             : g_strdup_printf("%s:%" PRIu64 "\n", file, site->field[SITE_LINE]);
    if (nvtx)
        name->is.range = hash_without_numbers(name->text);
    trace->is.has_ranges |= nvtx;
    if (!*file || name->is.kind == SITE_DEVICE || strstr(name->places, place) ||
        strlen(name->places) > PLACES_LIMIT)
        return;
    char *places = g_strconcat(name->places, place, NULL);
    g_free(name->places);
    name->places = places;
    trace->table_bytes += strlen(place);
}

void tables_add_site(struct trace *trace, struct source *source, const struct record *site)
{
    uint64_t id = site->field[SITE_ID];
    enum site_kind kind = MIN(site->field[SITE_KIND], SITE_KIND_LIMIT);
    if (id >= SITE_LIMIT || kind >= SITE_FUNCTION ||
        (id < source->sites->len && g_array_index(source->sites, struct site, id).series != NONE))
        return;
    struct process *process = trace_process(trace, source->is.process);
    g_autofree char *given = record_text(site);
    g_autofree char *file = record_part(site, 1);
    g_autofree char *text = kind == SITE_GPU ? demangle(given)
                            : kind == SITE_POOL && *file
                                ? g_strdup_printf("%s:%" PRIu64, file, site->field[SITE_LINE])
                                : g_strdup(given);
    uint32_t name = find_name(trace, kind, text, (uint32_t)site->field[SITE_LINE], file);
    uint32_t series = name == NONE ? NONE : find_series(trace, source->is.process, name);
    if (series == NONE) {
        put_site(trace, source, (uint32_t)id, process->is.other, NAME_OTHER);
    } else {
        put_site(trace, source, (uint32_t)id, series, name);
        add_place(trace, trace_name(trace, name), site);
        trace_name(trace, name)->is.demangled |= kind == SITE_GPU && strcmp(given, text) != 0;
    }
    process->is.recorded = true;
}

/* Threads that take over one track under one name share a lane, so a server that starts a thread
 * for each request needs only as many lanes as it has threads at once. */
uint32_t tables_thread_lane(struct trace *trace, const struct source *source,
                            const struct record *run)
{
    char key[128];
    uint64_t tid = run->field[RUN_TID];
    int stem = g_snprintf(key, sizeof key, "track %" PRIx64 " %" PRIx64, source->is.id,
                          run->field[RUN_TRACK]);
    g_snprintf(key + stem, sizeof key - (size_t)stem, " %.*s", (int)MIN(run->length, 64),
               run->text);
    uint32_t index = look_up(trace, key);
    if (index != NONE)
        return index;

    g_autofree char *track_key = g_strndup(key, (size_t)stem);
    uint32_t previous = look_up(trace, track_key);
    bool renamed = previous != NONE && trace_lane(trace, previous)->is.tid == tid;
    index = renamed ? previous : add_lane(trace, LANE_THREAD, source->is.process, NULL);
    bool shared = index == NONE;
    if (shared && (index = previous) == NONE)
        return NONE;
    struct lane *lane = trace_lane(trace, index);
    g_free(lane->name);
    lane->name = g_strdup(shared ? "(various)" : key + stem + 1);
    lane->is.tid = tid;
    if (shared || !room(trace))
        return index;
    remember(trace, track_key, index);
    return remember(trace, key, index);
}

uint32_t tables_range_lane(struct trace *trace, uint32_t process, uint32_t span_name)
{
    char key[40];
    g_snprintf(key, sizeof key, "track ranges %u %u", process, span_name);
    const char *name = span_name == NO_NAME ? "ranges" : trace_name(trace, span_name)->text;
    uint32_t index = look_up(trace, key);
    if (index != NONE || (index = add_lane(trace, span_name == NO_NAME ? LANE_THREAD : LANE_SPANS,
                                           process, name)) == NONE)
        return index;
    return remember(trace, key, index);
}

static uint32_t find_device(struct trace *trace, uint32_t process, uint32_t name)
{
    char key[40];
    g_snprintf(key, sizeof key, "device %u %u", process, name);
    uint32_t index = look_up(trace, key);
    return index != NONE ? index
                         : remember(trace, key, append(trace->devices, device_new(process, name)));
}

static char *queue_name(uint32_t gpu, uint64_t number)
{
    if (number == QUEUE_OTHER)
        return g_strdup_printf("GPU%u rest", gpu);
    if (number >> 16 == QUEUE_VULKAN >> 16)
        return g_strdup_printf("GPU%u q%u.%u", gpu, (uint8_t)(number >> 8), (uint8_t)number);
    return g_strdup_printf("GPU%u s%" PRIu64, gpu, number);
}

uint32_t tables_queue(struct trace *trace, uint32_t process, uint32_t device, uint64_t number)
{
    const struct queue *last =
        trace->last_queue < trace->queues->len ? trace_queue(trace, trace->last_queue) : NULL;
    if (last && last->is.number == number && last->is.device_name == device &&
        last->is.process == process)
        return trace->last_queue;
    char key[64];
    g_snprintf(key, sizeof key, "queue %u %u %" PRIu64, process, device, number);
    uint32_t index = trace->last_queue = look_up(trace, key);
    if (index != NONE)
        return index;
    uint32_t owner = find_device(trace, process, device);
    if (number != QUEUE_OTHER && (trace->queues->len >= QUEUE_LIMIT ||
                                  trace_device(trace, owner)->is.queues >= DEVICE_QUEUE_LIMIT))
        return tables_queue(trace, process, device, QUEUE_OTHER);
    g_autofree char *name = queue_name(trace_name(trace, device)->is.line, number);
    uint32_t lane = add_lane(trace, LANE_QUEUE, process, name);
    if (lane == NONE)
        return NONE;
    struct queue *queue = queue_new();
    queue->is.process = process;
    queue->is.device_name = device;
    queue->is.device = owner;
    trace_device(trace, owner)->is.queues++;
    queue->is.number = number;
    queue->is.lane = lane;
    trace->table_bytes += sizeof *queue;
    return trace_lane(trace, lane)->is.queue = remember(trace, key, append(trace->queues, queue));
}
