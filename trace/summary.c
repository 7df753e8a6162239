#include "trace/summary.h"

#include "trace/history.h"
#include "trace/tables.h"

/* Raise this with any change to what is archived, or to how figures are worked out. */
#define SUMMARY_LAYOUT 8

struct summary {
    struct archive archive;
    struct sizes sizes;
};

static void archive_name(struct summary *summary, void **slot)
{
    struct name *name = *slot ? *slot : (*slot = g_new0(struct name, 1));
    ARCHIVE(&summary->archive, name->is);
    archive_string(&summary->archive, &name->text);
    archive_string(&summary->archive, &name->places);
    archive_require(&summary->archive, name->is.kind < SITE_KIND_LIMIT);
}

static void archive_process(struct summary *summary, void **slot)
{
    struct process *process = *slot ? *slot : (*slot = g_new0(struct process, 1));
    ARCHIVE(&summary->archive, process->is);
    archive_string(&summary->archive, &process->name);
    archive_string(&summary->archive, &process->host);
    archive_string(&summary->archive, &process->command);
    archive_string(&summary->archive, &process->notice);
    archive_string(&summary->archive, &process->fault);
    steps_archive(&summary->archive, &process->steps, &summary->sizes);
    archive_require(&summary->archive, process->is.other < summary->sizes.series);
}

static void archive_source(struct summary *summary, void **slot)
{
    struct source *source = *slot ? *slot : (*slot = source_new());
    ARCHIVE(&summary->archive, source->is);
    archive_array(&summary->archive, source->sites);
    archive_array(&summary->archive, source->codes);
    EACH_ITEM(source->codes, uint32_t, unit)
        archive_require(&summary->archive, *unit < summary->sizes.units);
    archive_require(&summary->archive, source->is.process < summary->sizes.processes &&
                                           source->sites->len > SITE_OTHER);
    for (uint32_t id = 0; id < source->sites->len; id++) {
        const struct site *site = &g_array_index(source->sites, struct site, id);
        archive_require(&summary->archive, (site->series == NONE && id != SITE_OTHER) ||
                                               (site->series < summary->sizes.series &&
                                                site->name < summary->sizes.names));
    }
}

static void archive_series(struct summary *summary, void **slot)
{
    struct series *series = *slot ? *slot : (*slot = g_new0(struct series, 1));
    ARCHIVE(&summary->archive, series->is);
    if (archive_count(&summary->archive, series->frames != NULL, sizeof *series->frames)) {
        series->frames = series->frames ? series->frames : g_new(struct frames, 1);
        ARCHIVE(&summary->archive, *series->frames);
    }
    archive_require(&summary->archive,
                    series->is.process < summary->sizes.processes &&
                        series->is.name < summary->sizes.names &&
                        (series->is.lane == NONE || series->is.lane < summary->sizes.lanes));
}

static void archive_lane(struct summary *summary, void **slot)
{
    struct lane *lane = *slot ? *slot : (*slot = lane_new());
    ARCHIVE(&summary->archive, lane->is);
    archive_string(&summary->archive, &lane->name);
    archive_array(&summary->archive, lane->open);
    doings_archive(&summary->archive, &lane->doings, &summary->sizes);
    archive_require(&summary->archive, lane->is.process < summary->sizes.processes &&
                                           lane->is.kind <= LANE_PLOT &&
                                           lane->is.rows <= DEPTH_LIMIT &&
                                           (lane->is.queue < summary->sizes.queues ||
                                            (lane->is.kind != LANE_QUEUE && !lane->is.queue)));
    for (uint32_t depth = 0; depth < lane->open->len; depth++)
        archive_require(&summary->archive,
                        g_array_index(lane->open, uint32_t, depth) < summary->sizes.names);
}

static void archive_queue(struct summary *summary, void **slot)
{
    struct queue *queue = *slot ? *slot : (*slot = queue_new());
    queue_archive(&summary->archive, queue, &summary->sizes);
    archive_require(&summary->archive, queue->is.process < summary->sizes.processes &&
                                           queue->is.device < summary->sizes.devices &&
                                           queue->is.device_name < summary->sizes.names &&
                                           queue->is.lane < summary->sizes.lanes);
}

static void archive_device(struct summary *summary, void **slot)
{
    device_archive(&summary->archive, *slot ? *slot : (*slot = device_new(0, 0)), &summary->sizes);
}

static void archive_board(struct summary *summary, void **slot)
{
    board_archive(&summary->archive, *slot ? *slot : (*slot = g_new0(struct board, 1)));
}

static void archive_table(struct summary *summary, GPtrArray *table, uint32_t size,
                          void (*archive_item)(struct summary *, void **))
{
    for (uint32_t index = 0; index < size && !summary->archive.failed; index++) {
        if (index == table->len)
            g_ptr_array_add(table, NULL);
        archive_item(summary, &table->pdata[index]);
    }
}

/* The size of the table that a key of the index points into. */
static uint32_t size_for_key(const struct sizes *sizes, const char *key)
{
    const struct {
        const char *prefix;
        uint32_t size;
    } tables[] = {{"name ", sizes->names},     {"process ", sizes->processes},
                  {"source ", sizes->sources}, {"series ", sizes->series},
                  {"track ", sizes->lanes},    {"queue ", sizes->queues},
                  {"device ", sizes->devices}};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        if (g_str_has_prefix(key, tables[i].prefix))
            return tables[i].size;
    return 0;
}

static void archive_index(struct summary *summary, GHashTable *index)
{
    struct archive *archive = &summary->archive;
    uint32_t count = archive_count(archive, g_hash_table_size(index), sizeof count);
    g_autofree void **keys = g_hash_table_get_keys_as_array(index, NULL);
    for (uint32_t i = 0; i < count; i++) {
        char *key = archive_loading(archive) ? NULL : keys[i];
        uint32_t value = key ? GPOINTER_TO_UINT(g_hash_table_lookup(index, key)) : 0;
        archive_string(archive, &key);
        ARCHIVE(archive, value);
        archive_require(archive, value - 1 < size_for_key(&summary->sizes, key));
        if (archive_loading(archive))
            g_hash_table_insert(index, key, GUINT_TO_POINTER(value));
    }
}

static bool archive_trace(struct summary *summary, struct trace *trace)
{
    struct archive *archive = &summary->archive;
    struct sizes *sizes = &summary->sizes;
    uint32_t layout = SUMMARY_LAYOUT;
    ARCHIVE(archive, layout);
    *sizes = (struct sizes){.names = trace->names->len,
                            .processes = trace->processes->len,
                            .sources = trace->sources->len,
                            .series = trace->series->len,
                            .lanes = trace->lanes->len,
                            .queues = trace->queues->len,
                            .devices = trace->devices->len,
                            .boards = trace->boards->len};
    ARCHIVE(archive, *sizes);
    if (!archive_require(archive, layout == SUMMARY_LAYOUT && sizes->names >= trace->names->len &&
                                      sizes->lanes <= LANE_LIMIT))
        return false;
    ARCHIVE(archive, trace->is);
    ARCHIVE(archive, trace->table_bytes);
    stacks_archive(archive, &trace->stacks, sizes);
    threads_archive(archive, &trace->threads, sizes);
    locks_archive(archive, &trace->locks, sizes);
    pools_archive(archive, &trace->pools, sizes);
    archive_table(summary, trace->names, sizes->names, archive_name);
    archive_table(summary, trace->processes, sizes->processes, archive_process);
    archive_table(summary, trace->sources, sizes->sources, archive_source);
    archive_table(summary, trace->series, sizes->series, archive_series);
    archive_table(summary, trace->lanes, sizes->lanes, archive_lane);
    archive_table(summary, trace->queues, sizes->queues, archive_queue);
    archive_table(summary, trace->devices, sizes->devices, archive_device);
    archive_table(summary, trace->boards, sizes->boards, archive_board);
    if (archive->failed)
        return false;
    archive_index(summary, trace->index);
    tally_archive(archive, trace->past, sizes);
    log_archive(archive, &trace->log, sizes->lanes);
    /* Last, so that a trace without a timeline need not read it. */
    if (trace->history)
        history_archive(archive, trace->history);
    return !archive->failed;
}

GBytes *summary_save(struct trace *trace)
{
    trace_cut(trace, trace->is.end);
    history_close_chapter(trace->history);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    archive_trace(&(struct summary){.archive = {.out = bytes}}, trace);
    return archive_pack(bytes->data, bytes->len);
}

bool summary_load(struct trace *trace, GBytes *summary)
{
    g_autoptr(GBytes) unpacked = archive_unpack(summary);
    size_t size = 0;
    const uint8_t *bytes = unpacked ? g_bytes_get_data(unpacked, &size) : NULL;
    return bytes &&
           archive_trace(&(struct summary){.archive = {.at = bytes, .end = bytes + size}}, trace);
}
