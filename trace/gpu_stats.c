#include "trace/gpu_stats.h"

#include <math.h>
#include <string.h>

/* A GPU that is idle for more than this is held up by something else. */
#define IDLE_BOUND 0.2

/* Communication or copies bound a job when nothing else runs for this much of the time. */
#define COMMUNICATION_BOUND 0.3
#define COPY_BOUND 0.5

const char *const topic_words[TOPIC_STALL] = {
    [TOPIC_COMPUTE] = "gpu",   [TOPIC_COPY] = "copy", [TOPIC_COMMUNICATION] = "communication",
    [TOPIC_LAUNCH] = "launch", [TOPIC_SYNC] = "sync", [TOPIC_INPUT] = "input",
    [TOPIC_QUEUED] = "queued"};

static const char *const topic_phrases[TOPIC_STALL] = {[TOPIC_COMPUTE] = "the GPU",
                                                       [TOPIC_COPY] = "copies",
                                                       [TOPIC_COMMUNICATION] = "communication",
                                                       [TOPIC_LAUNCH] = "launches",
                                                       [TOPIC_SYNC] = "synchronisation",
                                                       [TOPIC_INPUT] = "input",
                                                       [TOPIC_QUEUED] =
                                                           "queued work that could not start"};

char *gpu_stats_extent(uint64_t extent)
{
    return g_strdup_printf("%ux%ux%u", gpu_extent_axis(extent, 0), gpu_extent_axis(extent, 1),
                           gpu_extent_axis(extent, 2));
}

static double known(uint64_t value, double scale)
{
    return value ? (double)value * scale : NAN;
}

const char *gpu_stats_class(uint64_t flags)
{
    static const char *const words[CLASS_LIMIT] = {[CLASS_SUBMISSION] = "submission",
                                                   [CLASS_BUFFER] = "buffer",
                                                   [CLASS_LABEL] = "label",
                                                   [CLASS_PASS] = "pass",
                                                   [CLASS_PIPELINE] = "graphics",
                                                   [CLASS_DRAW] = "draw",
                                                   [CLASS_DISPATCH] = "compute",
                                                   [CLASS_RAYS] = "rays",
                                                   [CLASS_COPY] = "copy",
                                                   [CLASS_BARRIER] = "barrier"};
    for (int class = 0; class < CLASS_LIMIT; class ++)
        if (flags & (uint64_t)ACTION_CLASS << class)
            return words[class];
    return flags & GPU_COMMUNICATION ? "communication"
           : flags & GPU_GRAPH       ? "graph"
           : flags & GPU_COPY        ? "copy"
                                     : NULL;
}

void gpu_stats_describe(struct stats *stats, struct row *row)
{
    const struct sums *sums = &row->figures->sums;
    const struct shape *shape = &sums->shape;
    const char *class = gpu_stats_class(sums->gpu_flags);
    row->work = (struct work_figures){
        .class = class         ? class
                 : sums->gpu   ? "copy"
                 : sums->timed ? "compute"
                               : NULL,
        .grid = shape->grid ? stats_keep(stats, gpu_stats_extent(shape->grid)) : NULL,
        .block = shape->block ? stats_keep(stats, gpu_stats_extent(shape->block)) : NULL,
        .registers = known(shape->registers, 1),
        .shared = shape->grid ? (double)shape->shared : NAN,
        .occupancy = known(shape->occupancy, 1e-6),
        .bytes = sums->gpu ? round(sums->gpu * row->count / (double)MAX(sums->timed, 1)) : NAN,
        .scaled = sums->calls > sums->timed,
        .bandwidth = sums->gpu && times_sum(sums->total)
                         ? sums->gpu * SECOND / times_sum(sums->total)
                         : NAN};
}

static void add_queues(struct stats *stats, const struct trace *trace, struct tally *window,
                       bool whole_run)
{
    for (uint32_t index = 0; index < trace->queues->len; index++) {
        const struct queue *queue = trace_queue(trace, index);
        struct load load = whole_run ? queue->is.whole : *tally_load(window, index);
        if (!load.covered && !load.items)
            continue;
        const struct name *device = trace_name(trace, queue->is.device_name);
        double depth_mean = load.area / load.covered;
        double busy_share = load.busy / load.covered;
        struct queue_row row = {.queue = queue,
                                .process = trace_process(trace, queue->is.process),
                                .name = trace_lane(trace, queue->is.lane)->name,
                                .device_name = device->text,
                                .device = device->is.line,
                                .number = queue->is.number == QUEUE_OTHER
                                              ? NAN
                                              : (double)(queue->is.number & ~QUEUE_VULKAN),
                                .items = (double)load.items,
                                .busy_share = CLAMP(busy_share, 0, 1),
                                .depth_mean = CLAMP(depth_mean, 0, (double)load.deepest),
                                .depth_most = (double)load.deepest,
                                .wait_median = histogram_quantile(tally_waits(window, index), 0.5),
                                .wait_p99 = histogram_quantile(tally_waits(window, index), 0.99),
                                .estimated = load.assumed};
        g_array_append_val(stats->queues, row);
    }
}

static enum topic find_bound(const struct verdict_row *row)
{
    enum topic bound = FIRST_IDLE_TOPIC;
    for (enum topic topic = FIRST_IDLE_TOPIC; topic < TOPIC_STALL; topic++)
        bound = row->shares[topic] > row->shares[bound] ? topic : bound;
    if (row->shares[TOPIC_COMMUNICATION] >= fmax(COMMUNICATION_BOUND, row->idle))
        return TOPIC_COMMUNICATION;
    if (row->shares[TOPIC_COPY] >= COPY_BOUND)
        return TOPIC_COPY;
    return row->idle > IDLE_BOUND ? bound : TOPIC_COMPUTE;
}

/* `worst` is the largest row of the bound's cause, if it is one of idleness. */
static char *write_verdict(const struct verdict_row *row, enum topic bound,
                           const struct idle_row *worst)
{
    const char *mark = row->estimated ? "~" : "";
    GString *text = g_string_new(NULL);
    g_string_printf(text, "bound by %s: ", topic_phrases[bound]);
    if (bound >= FIRST_IDLE_TOPIC)
        g_string_append_printf(text, "idle %s%.0f%%", mark, 100 * row->idle);
    else
        g_string_append_printf(text, "busy %s%.0f%%", mark, 100 * row->busy);
    if (bound == TOPIC_COPY || bound == TOPIC_COMMUNICATION)
        g_string_append_printf(text, ", %s%.0f%% with nothing else running", mark,
                               100 * row->shares[bound]);
    if (worst && *worst->thread)
        g_string_append_printf(text,
                               bound == TOPIC_SYNC ? ", %s%.0f%% because %s waits in %s"
                                                   : ", %s%.0f%% while %s was in %s",
                               worst->estimated ? "~" : mark, 100 * worst->share, worst->thread,
                               *worst->where ? worst->where : "no zone");
    if (row->warm_up > fmax(row->covered / 20, SECOND / 10.0))
        g_string_append_printf(text, " (besides %.1f s of warm-up)", row->warm_up / SECOND);
    return g_string_free(text, false);
}

static void add_verdict(struct stats *stats, const struct trace *trace, uint32_t index,
                        const GArray *shares, bool whole_run)
{
    const struct name *name = trace_name(trace, trace_device(trace, index)->is.name);
    struct verdict_row row = {.process =
                                  trace_process(trace, trace_device(trace, index)->is.process),
                              .index = index,
                              .device_name = name->text,
                              .uuid = name->places,
                              .device = name->is.line};
    const struct share *all = (const struct share *)shares->data;
    for (const struct share *share = all; share < all + shares->len; share++) {
        if (share->topic >= TOPIC_STALL || share->subject != index)
            continue;
        row.covered += share->value;
        row.shares[share->topic] += share->value;
        row.estimated |= share->estimated;
    }
    if (!row.covered)
        return;
    row.name = stats_keep(stats, g_strdup_printf("GPU%u", name->is.line));
    for (enum topic topic = 0; topic < TOPIC_STALL; topic++)
        *(topic < FIRST_IDLE_TOPIC ? &row.busy : &row.idle) += row.shares[topic] /= row.covered;

    g_autoptr(GArray) warm_up = shares_list(&trace_device(trace, index)->warm_up);
    for (uint32_t i = 0; whole_run && i < warm_up->len; i++)
        row.warm_up += g_array_index(warm_up, struct share, i).value;

    enum topic bound = find_bound(&row);
    struct idle_row worst = {0};
    for (const struct share *share = all; share < all + shares->len; share++) {
        if (share->topic < FIRST_IDLE_TOPIC || share->topic >= TOPIC_STALL ||
            share->subject != index)
            continue;
        const struct name *doing = share->name == NO_NAME ? NULL : trace_name(trace, share->name);
        bool sampled = doing && doing->is.kind == SITE_FUNCTION;
        struct idle_row idle = {
            .process = row.process,
            .index = index,
            .name = row.name,
            .cause = topic_words[share->topic],
            .thread = share->part == NONE
                          ? ""
                          : stats_keep(stats, g_strdup(trace_lane(trace, share->part)->name)),
            .zone = doing && !sampled ? doing->text : "",
            .function = sampled ? doing->text : "",
            .where = doing ? stats_keep(stats, name_brief(doing)) : "",
            .time = share->value,
            .share = share->value / row.covered,
            .estimated = share->estimated || sampled};
        g_array_append_val(stats->idles, idle);
        worst = !worst.name && share->topic == bound ? idle : worst;
    }
    row.bound = topic_words[bound];
    row.verdict = stats_keep(stats, write_verdict(&row, bound, worst.name ? &worst : NULL));
    g_array_append_val(stats->verdicts, row);
}

static void add_stalls(struct stats *stats, const struct trace *trace, const GArray *shares)
{
    g_autofree double *totals = NULL;
    const struct share *all = (const struct share *)shares->data;
    for (const struct share *share = all; share < all + shares->len; share++) {
        if (share->topic == TOPIC_STALL) {
            totals = totals ? totals : g_new0(double, trace->series->len);
            totals[share->subject] += share->value;
        }
    }
    for (const struct share *share = all; totals && share < all + shares->len; share++) {
        if (share->topic != TOPIC_STALL)
            continue;
        const struct series *series = trace_series(trace, share->subject);
        struct stall_row row = {
            .process = trace_process(trace, series->is.process),
            .kernel = trace_name(trace, series->is.name),
            .text = trace_name(trace, series->is.name)->text,
            .reason = share->name == NONE ? "" : trace_name(trace, share->name)->text,
            .place = share->part == NONE ? "" : trace_name(trace, share->part)->text,
            .samples = share->value,
            .share = share->value / totals[share->subject]};
        g_array_append_val(stats->stalls, row);
    }
}

static int compare_counters(const void *left, const void *right)
{
    const struct counter_row *a = left;
    const struct counter_row *b = right;
    return a->work != b->work ? strcmp(a->text, b->text)
                              : (a->total < b->total) - (a->total > b->total);
}

static void add_counters(struct stats *stats, const struct trace *trace, const GArray *shares)
{
    g_autofree double *calls = NULL;
    const struct share *all = (const struct share *)shares->data;
    for (const struct share *share = all; share < all + shares->len; share++) {
        if (share->topic == TOPIC_COUNTER && share->name == NONE) {
            calls = calls ? calls : g_new0(double, trace->series->len);
            calls[share->subject] = share->value;
        }
    }
    for (const struct share *share = all; calls && share < all + shares->len; share++) {
        if (share->topic != TOPIC_COUNTER || share->name == NONE)
            continue;
        const struct series *series = trace_series(trace, share->subject);
        struct counter_row row = {.process = trace_process(trace, series->is.process),
                                  .work = trace_name(trace, series->is.name),
                                  .text = trace_name(trace, series->is.name)->text,
                                  .counter = trace_name(trace, share->name)->text,
                                  .total = share->value,
                                  .calls = calls[share->subject],
                                  .mean = share->value / calls[share->subject]};
        g_array_append_val(stats->counters, row);
    }
    g_array_sort(stats->counters, compare_counters);
}

/* By the frames of the same process, or of all; a series that Vulkan marks comes first. */
static double count_frames(const struct stats *stats, const struct process *process)
{
    double counts[2] = {0};
    for (uint32_t i = 0; i < stats->frames->len; i++) {
        const struct row *row = &g_array_index(stats->frames, struct row, i);
        bool own = strcmp(row->text, "present") == 0 || strcmp(row->text, "submit") == 0;
        counts[own] = row->process == process ? fmax(counts[own], row->count) : counts[own];
    }
    return counts[1] ? counts[1] : counts[0] ? counts[0] : NAN;
}

/* By NVML's bits. The first says only that the GPU is idle. */
static char *throttle_words(uint64_t reasons)
{
    static const char *const words[] = {NULL,          "set clocks",  "power cap",
                                        "slowdown",    "sync boost",  "heat",
                                        "overheating", "power brake", "display"};
    GString *text = g_string_new(NULL);
    for (size_t bit = 1; bit < G_N_ELEMENTS(words); bit++)
        if (reasons >> bit & 1)
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", words[bit]);
    if (reasons >> G_N_ELEMENTS(words))
        g_string_append(text, text->len ? ", other" : "other");
    return g_string_free(text->len ? text : g_string_append(text, "none"), false);
}

static char *user_words(const struct board *board)
{
    GString *text = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(board->users, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, "\t", 3);
        if (g_strv_length(parts) < 3)
            continue;
        g_string_append_printf(text, "%s%s (pid %s", text->len ? ", " : "", parts[2], parts[0]);
        if (g_ascii_isdigit(*parts[1]))
            g_string_append_printf(text, ", %.0f MiB", g_ascii_strtod(parts[1], NULL) / (1 << 20));
        g_string_append_c(text, ')');
    }
    return g_string_free(text, false);
}

static void add_board(struct stats *stats, const struct board *board, bool whole_run)
{
    static const double scales[DEVICE_FIELDS] = {
        [DEVICE_UTILISATION] = 1e-6, [DEVICE_POWER] = 1e-3,        [DEVICE_POWER_LIMIT] = 1e-3,
        [DEVICE_SM_ACTIVE] = 1e-6,   [DEVICE_SM_OCCUPANCY] = 1e-6, [DEVICE_TENSOR_ACTIVE] = 1e-6,
        [DEVICE_DRAM_ACTIVE] = 1e-6};
    struct board_row row = {.board = board,
                            .name = stats_keep(stats, g_strdup(board->name)),
                            .uuid = board->uuid,
                            .users = stats_keep(stats, user_words(board)),
                            .xid_errors = (double)board->is.xid_count,
                            .last_xid = board->is.xid_count ? (double)board->is.last_xid : NAN};
    for (int field = 0; field < DEVICE_FIELDS; field++)
        row.field[field] = (whole_run ? board->is.sum[field] / board->is.readings[field]
                                      : board->is.latest[field]) *
                           (scales[field] ? scales[field] : 1);
    if (whole_run)
        row.field[DEVICE_MEMORY_USED] = board->is.most_memory;
    double reasons = row.field[DEVICE_THROTTLE];
    if (!isnan(reasons))
        row.throttle =
            stats_keep(stats, throttle_words(whole_run ? board->is.throttles
                                                       : (uint64_t)fmin(reasons, 0x1p62)));
    g_array_append_val(stats->boards, row);
}

void gpu_stats_add(struct stats *stats, const struct trace *trace, struct tally *window,
                   bool whole_run)
{
    add_queues(stats, trace, window, whole_run);
    for (uint32_t index = 0; whole_run && index < trace->devices->len; index++) {
        const struct device *device = trace_device(trace, index);
        shares_merge(&window->shares, &device->warm_up, -1);
        if (!trace_process(trace, device->is.process)->is.running)
            shares_merge(&window->shares, &device->tail, -1);
    }
    g_autoptr(GArray) shares = shares_list(&window->shares);
    for (uint32_t index = 0; index < trace->devices->len; index++)
        add_verdict(stats, trace, index, shares, whole_run);
    add_stalls(stats, trace, shares);
    add_counters(stats, trace, shares);
    for (uint32_t index = 0; index < stats->commands->len; index++) {
        struct row *row = &g_array_index(stats->commands, struct row, index);
        row->work.per_frame = row->count / count_frames(stats, row->process);
    }
    for (uint32_t index = 0; index < trace->boards->len; index++)
        add_board(stats, trace_board(trace, index), whole_run);
}
