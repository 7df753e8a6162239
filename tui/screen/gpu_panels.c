#include "tui/screen/gpu_panels.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define SHALLOWEST_SCALE 4

static int compare_queues(const void *left, const void *right)
{
    double a = (*(const struct queue_row *const *)left)->items;
    double b = (*(const struct queue_row *const *)right)->items;
    return (a < b) - (a > b);
}

GPtrArray *gpu_queues(const struct app *app, uint32_t device)
{
    GPtrArray *rows = g_ptr_array_new();
    for (uint32_t i = 0; i < app->stats->queues->len; i++) {
        struct queue_row *row = &g_array_index(app->stats->queues, struct queue_row, i);
        if (device == NONE || row->queue->is.device == device)
            g_ptr_array_add(rows, row);
    }
    g_ptr_array_sort(rows, compare_queues);
    return rows;
}

const struct board_row *gpu_board(const struct app *app, const char *uuid)
{
    for (uint32_t i = 0; i < app->stats->boards->len; i++)
        if (strcmp(g_array_index(app->stats->boards, struct board_row, i).uuid, uuid) == 0)
            return &g_array_index(app->stats->boards, struct board_row, i);
    return NULL;
}

void gpu_draw_depth(struct rect chart, const struct queue *queue)
{
    double deepest = SHALLOWEST_SCALE;
    for (int age = 0; age < chart.width; age++)
        deepest = fmax(deepest, ceil(queue_depth_bin(queue, age)));
    draw_right(&chart, styles.faint, " %.0f", deepest);
    for (int age = 0; age < chart.width; age++) {
        double depth = queue_depth_bin(queue, age);
        draw_column(chart, chart.width - 1 - age, depth / deepest,
                    depth > 0 ? styles.accent & ~A_BOLD : styles.faint);
    }
}

void gpu_draw_verdict(const struct app *app, struct rect line, const struct verdict_row *row,
                      bool chosen)
{
    draw_format(&line, styles.accent, "%s%s ", chosen ? glyphs->right : " ", row->name);
    if (app->stats->processes->len > 1)
        draw_format(&line, styles.faint, "pid %" PRId64 " ", row->process->is.pid);
    if (*row->process->fault) {
        draw_format(&line, styles.warning, "fault: %s", row->process->fault);
        return;
    }
    size_t length = strcspn(row->verdict, ":");
    draw_format(&line,
                row->bound == topic_words[TOPIC_COMPUTE] ? styles.good : styles.slow | A_BOLD,
                "%.*s", (int)length, row->verdict);
    draw_text(&line, styles.plain, row->verdict + length);
}

void gpu_draw_shares(struct rect line, const struct verdict_row *row)
{
    rect_cut_left(&line, 1);
    rect_cut_right(&line, 1);
    int width = line.width;
    double sum = 0;
    for (enum topic topic = 0; topic < TOPIC_STALL; topic++) {
        int used = width - line.width;
        struct rect part =
            rect_cut_left(&line, (int)lround((sum += row->shares[topic]) * width) - used);
        attr_t ink = topic < FIRST_IDLE_TOPIC ? styles.good & ~A_BOLD : styles.slow;
        g_autofree char *label =
            g_strdup_printf("%s%s %s%.0f%% ", glyphs->edge, topic ? topic_words[topic] : "compute",
                            row->estimated ? "~" : "", 100 * row->shares[topic]);
        draw_fill(part, topic < FIRST_IDLE_TOPIC ? ink | A_REVERSE : ink,
                  topic < FIRST_IDLE_TOPIC ? " " : glyphs->shades[0]);
        draw_text(&part, topic < FIRST_IDLE_TOPIC ? ink | A_REVERSE : ink,
                  g_utf8_strlen(label, -1) <= part.width ? label : glyphs->edge);
    }
}

struct flow {
    struct rect area;
    struct rect line;
    int lines;
};

/* Takes `value`. */
static void flow_add(struct flow *flow, const char *label, char *value, bool warning)
{
    int width = (int)(strlen(label) + (size_t)g_utf8_strlen(value, -1)) + 1;
    if (width > flow->line.width && flow->area.height) {
        flow->line = rect_cut_top(&flow->area, 1);
        flow->lines++;
    }
    if (width <= flow->line.width) {
        draw_format(&flow->line, warning ? styles.warning : styles.faint, " %s", label);
        draw_text(&flow->line, warning ? styles.warning : styles.plain, value);
        rect_cut_left(&flow->line, 1);
    }
    g_free(value);
}

static void flow_share(struct flow *flow, const char *label, double share)
{
    flow_add(flow, label, isnan(share) ? g_strdup("-") : g_strdup_printf("%.0f%%", 100 * share),
             false);
}

static void flow_traffic(struct flow *flow, const char *label, const double *sent_and_received)
{
    flow_add(flow, label,
             isnan(*sent_and_received)
                 ? g_strdup("-")
                 : g_strdup_printf("%s/s out, %s/s in", phrase_bytes(sent_and_received[0]).text,
                                   phrase_bytes(sent_and_received[1]).text),
             false);
}

static struct phrase whole(double number)
{
    return phrase_value(round(number));
}

int gpu_draw_readings(struct rect area, const struct board_row *row)
{
    const double *field = row->field;
    const double gibibyte = 1 << 30;
    struct flow flow = {.area = area};
    if (row->xid_errors)
        flow_add(&flow, "Xid ", g_strdup_printf("%.0f", row->last_xid), true);
    flow_share(&flow, "util ", field[DEVICE_UTILISATION]);
    flow_add(
        &flow, "",
        g_strdup_printf("%s/%s GiB",
                        phrase_value(round(field[DEVICE_MEMORY_USED] / gibibyte * 10) / 10).text,
                        whole(field[DEVICE_MEMORY_TOTAL] / gibibyte).text),
        false);
    flow_add(&flow, "",
             g_strdup_printf("%s%sC", whole(field[DEVICE_TEMPERATURE]).text,
                             glyphs->spelling == SPELL_UNICODE ? "°" : " "),
             false);
    flow_add(&flow, "",
             g_strdup_printf("%s/%s W", whole(field[DEVICE_POWER]).text,
                             whole(field[DEVICE_POWER_LIMIT]).text),
             false);
    if (row->throttle && strcmp(row->throttle, "none") != 0)
        flow_add(&flow, "throttled: ", g_strdup(row->throttle), true);
    flow_add(&flow, "", g_strdup_printf("%s MHz", whole(field[DEVICE_SM_CLOCK]).text), false);
    flow_share(&flow, "SM ", field[DEVICE_SM_ACTIVE]);
    flow_share(&flow, "occupancy ", field[DEVICE_SM_OCCUPANCY]);
    flow_share(&flow, "tensor ", field[DEVICE_TENSOR_ACTIVE]);
    flow_share(&flow, "DRAM ", field[DEVICE_DRAM_ACTIVE]);
    flow_traffic(&flow, "PCIe ", &field[DEVICE_PCIE_SENT]);
    flow_traffic(&flow, "NVLink ", &field[DEVICE_NVLINK_SENT]);
    flow_add(&flow, "memory ", g_strdup_printf("%s MHz", whole(field[DEVICE_MEMORY_CLOCK]).text),
             false);
    return flow.lines;
}

void gpu_draw_work(struct rect *area, const struct row *row)
{
    const struct work_figures *work = &row->work;
    if (work->block)
        draw_line(area, styles.plain,
                  "grid %s   block %s   %s registers   %s shared   occupancy %s", work->grid,
                  work->block, whole(work->registers).text, phrase_bytes(work->shared).text,
                  phrase_share(work->occupancy).text);
    else if (!isnan(work->bandwidth))
        draw_line(area, styles.plain, "%s at %s%s/s", phrase_bytes(work->bytes).text,
                  row->estimated ? "~" : "", phrase_bytes(work->bandwidth).text);
    else if (!work->class)
        draw_line(area, styles.faint, "Only counted. Full tracing would time it.");
}
