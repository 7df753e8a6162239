#include "trace/import_batches.h"

#include <inttypes.h>
#include <string.h>

#include "trace/import_order.h"
#include "trace/ingest.h"
#include "transport/encoder.h"

/* The model holds only so much of a thread's past, so all threads go forward together, by slices
 * of no more than this many entries each. */
#define SLICE_ENTRIES 16384

/* A GPU's clock may put work before its launch. */
#define SKEW (10 * MILLISECOND)

/* Where the first file's times begin, leaving room for a later one that began before it. */
#define ORIGIN (INT64_C(1) << 50)

#define TEXTUAL_IDS (1U << 29)

struct open_zone {
    int64_t start;
    int64_t end;
    uint32_t weight;
    bool parent;
};

struct reading {
    const struct strand *strand;
    uint32_t next;
    GArray *zones; /* that are open, outermost first */
    GArray *sites; /* of the same, as a GPU item lists them */
    int64_t blocked;
    uint32_t blocked_in;
};

struct writer {
    const struct store *store;
    struct trace *trace;
    const char *path;
    struct encoder encoder;
    struct batch_buffer *buffer;
    int64_t epoch;
    int64_t shift; /* from the file's times to the trace's */

    uint64_t source;
    GHashTable *sites;
    bool has_gpu;
    int64_t now;
};

static uint64_t label_number(struct label label)
{
    return (uint64_t)label.number + (label.textual > 0 ? TEXTUAL_IDS : 0);
}

static uint64_t trace_time(const struct writer *writer, int64_t time)
{
    return (uint64_t)(time + writer->shift);
}

static uint64_t steps_to(struct writer *writer, int64_t time)
{
    int64_t steps = time - writer->now;
    writer->now = time;
    return (uint64_t)steps;
}

static void put(struct writer *writer, struct record record)
{
    record.length =
        record.length || !record.text ? record.length : strnlen(record.text, TEXT_LIMIT);
    encoder_record(&writer->encoder, &record, 0);
}

static void put_at(struct writer *writer, int64_t time, struct record record)
{
    encoder_record(&writer->encoder, &record, steps_to(writer, time));
}

static void flush(struct writer *writer)
{
    struct batch_header header = {.source = writer->source,
                                  .time = (int64_t)trace_time(writer, writer->now)};
    size_t size = encoder_close(&writer->encoder, header, writer->buffer);
    const char *error = trace_ingest(writer->trace, writer->buffer->batch, size, PLACE_NONE);
    if (error && !writer->trace->damage)
        trace_damage(writer->trace, "part of %s is left out, as %s", writer->path, error);
}

static bool full(const struct writer *writer)
{
    return encoder_size(&writer->encoder) >= ENCODER_TARGET;
}

static void *site_key(enum site_kind kind, uint32_t name)
{
    return GUINT_TO_POINTER(name << 4 | kind);
}

/* For a device, `name` is its index. */
static uint32_t site(struct writer *writer, enum site_kind kind, uint32_t name)
{
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(writer->sites, site_key(kind, name)));
    if (id)
        return id;
    /* Devices cannot be counted under (other), so they keep some ids for themselves. */
    id = SITE_OTHER + 1 + g_hash_table_size(writer->sites);
    if (kind != SITE_DEVICE && id >= SITE_LIMIT - G_N_ELEMENTS(writer->store->device_names))
        return SITE_OTHER;
    g_hash_table_insert(writer->sites, site_key(kind, name), GUINT_TO_POINTER(id));
    bool device = kind == SITE_DEVICE;
    const char *text = store_name(writer->store, device ? writer->store->device_names[name] : name);
    text = *text ? text : device ? "GPU" : "(unnamed)";
    put(writer, (struct record){RECORD_SITE, SITE_FIELDS, {id, kind, device ? name : 0}, text, 0});
    return id;
}

static void begin_run(struct writer *writer, const struct reading *reading, uint32_t track)
{
    const struct strand *strand = reading->strand;
    char unnamed[32];
    g_snprintf(unnamed, sizeof unnamed, "thread %" PRId64, strand->key[1].number);
    put(writer, (struct record){RECORD_RUN,
                                RUN_FIELDS,
                                {track, label_number(strand->key[1]),
                                 trace_time(writer, writer->now), UINT64_C(1) << 32},
                                strand->name ? store_name(writer->store, strand->name) : unnamed,
                                0});
    for (uint32_t depth = 0; depth < reading->zones->len; depth++) {
        const struct open_zone *zone = &g_array_index(reading->zones, struct open_zone, depth);
        put(writer,
            (struct record){RECORD_OPEN, OPEN_FIELDS,
                            .field = {g_array_index(reading->sites, uint16_t, depth), zone->weight,
                                      trace_time(writer, zone->start), zone->parent}});
    }
}

static struct open_zone *innermost(const struct reading *reading)
{
    GArray *zones = reading->zones;
    return zones->len ? &g_array_index(zones, struct open_zone, zones->len - 1) : NULL;
}

static uint32_t innermost_site(const struct reading *reading)
{
    return reading->sites->len ? g_array_index(reading->sites, uint16_t, reading->sites->len - 1)
                               : 0;
}

static void end_zones(struct writer *writer, struct reading *reading, int64_t time)
{
    for (const struct open_zone *zone; (zone = innermost(reading)) && zone->end <= time;) {
        encoder_put_op(&writer->encoder.zones, OP_END, steps_to(writer, zone->end));
        g_array_set_size(reading->zones, reading->zones->len - 1);
        g_array_set_size(reading->sites, reading->zones->len);
    }
}

static void begin_zone(struct writer *writer, struct reading *reading, const struct entry *entry)
{
    uint16_t id = (uint16_t)site(writer, SITE_ZONE, entry->name);
    struct open_zone zone = {entry->start, entry->end,
                             entry->kind == ENTRY_ZONE ? entry->detail : 1, false};
    struct open_zone *outer = innermost(reading);
    if (outer)
        outer->parent = outer->weight > 1;
    encoder_begin(&writer->encoder, id, zone.weight, steps_to(writer, entry->start));
    g_array_append_val(reading->zones, zone);
    g_array_append_val(reading->sites, id);
}

/* A batch that has grown large ends in the middle of a run, which the next one takes up. */
static void make_room(struct writer *writer, const struct reading *reading, uint32_t track)
{
    if (!full(writer))
        return;
    put(writer, (struct record){.kind = RECORD_RUN_END});
    flush(writer);
    begin_run(writer, reading, track);
}

static void put_work(struct writer *writer, struct reading *reading, const struct work *work,
                     int64_t launched)
{
    int64_t submitted = MIN(launched, work->start);
    uint64_t ticket = (uint64_t)(work - (const struct work *)writer->store->works->data) + 1;
    struct record record = {RECORD_GPU_SUBMIT, SUBMIT_FIELDS,
                            .field = {[GPU_SITE] = site(writer, SITE_GPU, work->name),
                                      [GPU_DEVICE] = site(writer, SITE_DEVICE, work->device),
                                      [GPU_QUEUE] = work->stream,
                                      [GPU_TICKET] = ticket,
                                      [GPU_SUBMITTED] = trace_time(writer, submitted),
                                      [SUBMIT_ZONE] = innermost_site(reading)}};
    put_at(writer, launched, record);
    record.kind = RECORD_GPU_ITEM;
    record.fields = GPU_FIELDS;
    record.field[GPU_WAIT] = (uint64_t)(work->start - submitted);
    record.field[GPU_LENGTH] = (uint64_t)(work->end - work->start);
    record.field[GPU_BYTES] = work->bytes;
    record.field[GPU_FLAGS] = work->flags;
    record.field[GPU_THREAD] = label_number(reading->strand->key[1]);
    record.field[GPU_BLOCKED] = (uint64_t)reading->blocked;
    record.field[GPU_GRID] = work->grid;
    record.field[GPU_BLOCK] = work->block;
    record.field[GPU_REGISTERS] = work->registers;
    record.field[GPU_SHARED] = work->shared;
    record.field[GPU_OCCUPANCY] = work->occupancy;
    record.field[GPU_BLOCKED_IN] = reading->blocked ? reading->blocked_in : 0;
    record.text = reading->sites->data;
    record.length = reading->sites->len * sizeof(uint16_t);
    put_at(writer, launched, record);
    reading->blocked = 0;
    writer->has_gpu = true;
}

/* The call's own zone is named only if there is none around it. */
static void note_wait(struct writer *writer, struct reading *reading, const struct entry *call)
{
    reading->blocked = MIN(reading->blocked + MAX(call->end - call->start, 1), TIME_LIMIT);
    reading->blocked_in =
        reading->sites->len ? innermost_site(reading) : site(writer, SITE_ZONE, call->name);
}

static void put_launch(struct writer *writer, struct reading *reading, uint32_t track,
                       const struct entry *call)
{
    const struct store *store = writer->store;
    const char *name = call->kind == ENTRY_CALL ? store_name(store, call->name) : "";
    struct work *end;
    for (const struct work *work = store_correlated(store, call, &end); work != end; work++) {
        if (work->launcher != reading->strand)
            continue;
        bool blocking =
            work->end <= call->end && strstr(name, "Memcpy") &&
            (!strstr(name, "Async") || strstr(store_name(store, work->name), "Pageable"));
        if (blocking)
            note_wait(writer, reading, call);
        put_work(writer, reading, work, call->start);
        reading->blocked = blocking; /* such a copy marks the gaps on both its sides */
        make_room(writer, reading, track);
    }
    if (strstr(name, "Synchronize"))
        note_wait(writer, reading, call);
}

static void put_entry(struct writer *writer, struct reading *reading, uint32_t track,
                      const struct entry *entry)
{
    const struct store *store = writer->store;
    struct record record = {0};
    enum site_kind kind = entry->kind == ENTRY_SPAN ? SITE_SPAN : SITE_ZONE;
    switch (entry->kind) {
    case ENTRY_CALL:
    case ENTRY_LAUNCH:
        put_launch(writer, reading, track, entry);
        break;
    case ENTRY_ITEM:
        put_work(writer, reading, &g_array_index(store->works, struct work, entry->detail),
                 entry->start);
        break;
    case ENTRY_MESSAGE:
        record = (struct record){RECORD_MESSAGE, .text = store_name(store, entry->name)};
        record.length = strlen(record.text);
        break;
    case ENTRY_POINT:
        record =
            (struct record){RECORD_PLOT, PLOT_FIELDS,
                            .field = {site(writer, SITE_PLOT, entry->name), (uint64_t)entry->end}};
        break;
    case ENTRY_FRAME:
        record = (struct record){RECORD_FRAME, FRAME_FIELDS,
                                 .field = {site(writer, SITE_FRAME, entry->name),
                                           (uint64_t)(entry->end - entry->start)}};
        break;
    case ENTRY_RANGE:
    case ENTRY_SPAN:
        record = (struct record){RECORD_RANGE, RANGE_FIELDS,
                                 .field = {site(writer, kind, entry->name),
                                           (uint64_t)(entry->end - entry->start), entry->detail}};
        break;
    default:
        break;
    }
    if (record.kind)
        put_at(writer, entry_time(entry), record);
    else if (entry->kind == ENTRY_ZONE || entry->kind == ENTRY_CALL)
        begin_zone(writer, reading, entry);
}

static const struct entry *upcoming(const struct reading *reading, uint32_t ahead)
{
    const GArray *entries = reading->strand->entries;
    return ahead < entries->len - reading->next
               ? &g_array_index(entries, struct entry, reading->next + ahead)
               : NULL;
}

static void put_slice(struct writer *writer, struct reading *reading, uint32_t track, int64_t from,
                      int64_t to)
{
    const struct entry *entry = upcoming(reading, 0);
    if (!reading->zones->len && (!entry || entry_time(entry) > to))
        return;
    writer->now = from;
    begin_run(writer, reading, track);
    for (; (entry = upcoming(reading, 0)) && entry_time(entry) <= to; reading->next++) {
        end_zones(writer, reading, entry_time(entry));
        put_entry(writer, reading, track, entry);
        make_room(writer, reading, track);
    }
    end_zones(writer, reading, to);
    put_at(writer, to, (struct record){.kind = RECORD_RUN_END});
    if (full(writer))
        flush(writer);
}

static void put_status(struct writer *writer, int64_t time, int64_t settled)
{
    writer->now = time;
    struct record status = {.kind = RECORD_STATUS, .fields = STATUS_FIELDS};
    if (writer->has_gpu) {
        put(writer, (struct record){RECORD_GPU_SETTLED, SETTLED_FIELDS,
                                    .field = {trace_time(writer, settled), GPU_API_CUDA}});
        status.field[STATUS_GPU_STATE] = GPU_STATE_FULL;
        status.field[STATUS_GPU_APIS] = 1U << GPU_API_CUDA;
    }
    put(writer, status);
}

/* A count is that of whatever has its name. Counts come last, as they have no time. */
static void put_counts(struct writer *writer, struct reading *loose)
{
    static const enum site_kind kinds[] = {SITE_ZONE, SITE_SPAN, SITE_GPU, SITE_FRAME};
    for (const struct entry *entry; (entry = upcoming(loose, 0)); loose->next++) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(kinds) &&
               !g_hash_table_contains(writer->sites, site_key(kinds[i], entry->name)))
            i++;
        uint32_t id = site(writer, i < G_N_ELEMENTS(kinds) ? kinds[i] : SITE_ZONE, entry->name);
        put(writer,
            (struct record){RECORD_COUNT, COUNT_FIELDS, .field = {id, (uint64_t)entry->end}});
        if (full(writer))
            flush(writer);
    }
}

static void put_description(struct writer *writer, const struct owner *owner)
{
    const struct store *store = writer->store;
    g_autofree char *file = g_path_get_basename(writer->path);
    g_autoptr(GString) text = g_string_new(NULL);
    if (store->rank >= 0)
        g_string_printf(text, "rank %" PRId64 " ", store->rank);
    g_string_append(text, owner->name ? store_name(store, owner->name) : file);
    g_string_append(g_string_append_len(text, "\0", 2), file);
    put(writer, (struct record){RECORD_PROCESS,
                                PROCESS_FIELDS,
                                {writer->source, label_number(owner->pid), (uint64_t)writer->epoch},
                                text->str,
                                text->len});
    put(writer, (struct record){RECORD_SETTINGS, .text = "frame=auto\n"});
    writer->now = store->first;
    flush(writer);
}

static void put_process(struct writer *writer, const struct owner *owner)
{
    const struct store *store = writer->store;
    uint32_t count = owner->strands->len;
    g_autofree struct reading *readings = g_new0(struct reading, count);
    for (uint32_t i = 0; i < count; i++)
        readings[i] = (struct reading){.strand = owner->strands->pdata[i],
                                       .zones = g_array_new(false, false, sizeof(struct open_zone)),
                                       .sites = g_array_new(false, false, sizeof(uint16_t))};
    put_description(writer, owner);
    for (int64_t from = store->first, to = INT64_MIN; to < store->last; from = to) {
        to = store->last;
        for (uint32_t i = 0; i < count; i++) {
            const struct entry *entry = upcoming(&readings[i], SLICE_ENTRIES);
            to = entry ? MIN(to, entry_time(entry)) : to;
        }
        for (uint32_t i = 0; i < count; i++)
            put_slice(writer, &readings[i], i, from, to);
        put_status(writer, to, to == store->last ? to : MAX(to - SKEW, store->first));
        flush(writer);
    }
    put_counts(writer, readings);
    put(writer, (struct record){.kind = RECORD_EXIT});
    flush(writer);
    for (uint32_t i = 0; i < count; i++) {
        g_array_unref(readings[i].zones);
        g_array_unref(readings[i].sites);
    }
}

/* Files keep their distance on the wall clock, unless it is too great for one trace. */
static void place(struct writer *writer)
{
    const struct store *store = writer->store;
    const struct trace *trace = writer->trace;
    int64_t wall = store->base + store->first;
    writer->epoch = trace->is.epoch ? trace->is.epoch : MAX(wall - ORIGIN, 0);
    int64_t room = TIME_LIMIT - (store->last - store->first);
    int64_t start = wall - writer->epoch + (writer->epoch ? 0 : SECOND);
    if (start <= 0 || start > room)
        start = CLAMP(trace->is.start, SECOND, room);
    writer->shift = start - store->first;
}

static bool has_entries(const struct owner *owner)
{
    for (uint32_t i = 0; i < owner->strands->len; i++)
        if (((const struct strand *)owner->strands->pdata[i])->entries->len)
            return true;
    return false;
}

void store_ingest(const struct store *store, struct trace *trace, const char *path, uint64_t id)
{
    struct writer writer = {.store = store,
                            .trace = trace,
                            .path = path,
                            .buffer = g_new(struct batch_buffer, 1),
                            .sites = g_hash_table_new(NULL, NULL)};
    if (!encoder_init(&writer.encoder))
        g_error("out of memory");
    place(&writer);
    for (uint32_t i = 0; i < store->owners->len; i++) {
        writer.source = id + i;
        writer.has_gpu = false;
        g_hash_table_remove_all(writer.sites);
        if (has_entries(store->owners->pdata[i]))
            put_process(&writer, store->owners->pdata[i]);
    }
    encoder_destroy(&writer.encoder);
    g_hash_table_unref(writer.sites);
    g_free(writer.buffer);
}
