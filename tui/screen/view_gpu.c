/* Why each GPU is idle: its verdict, readings and queues, the zones to blame, and the top kernels.
 */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "tui/screen/controls.h"
#include "tui/screen/gpu_panels.h"
#include "tui/screen/grid.h"
#include "tui/screen/panels.h"
#include "tui/screen/sheet.h"

#define CONFIRM_TIME (5 * SECOND)
#define SIDE_BY_SIDE 130

static int chosen(const struct app *app, uint32_t count)
{
    return count ? (app->gpu.chosen % (int)count + (int)count) % (int)count : 0;
}

static GPtrArray *kernel_rows(struct app *app)
{
    GPtrArray *rows = g_ptr_array_new();
    app->gpu.rows.at = 0;
    for (uint32_t i = 0; i < app->stats->kernels->len; i++) {
        struct row *row = &g_array_index(app->stats->kernels, struct row, i);
        if (row->index == app->gpu.name)
            app->gpu.rows.at = (int)rows->len;
        if (options_pass(app->options, row->text))
            g_ptr_array_add(rows, row);
    }
    return rows;
}

/* With no profiled work on them, there are still the GPUs and those who use them. */
static void draw_boards(struct app *app, struct rect area)
{
    const GArray *boards = app->stats->boards;
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    int used = 0;
    for (uint32_t i = 0; i < boards->len; i++) {
        g_ptr_array_add(rows, &g_array_index(boards, struct board_row, i));
        used += *g_array_index(boards, struct board_row, i).users != '\0';
    }
    draw_rule(&area, "GPUs");
    if (boards->len) {
        int at = chosen(app, boards->len);
        sheet_draw(&tables[TYPE_DEVICE], rows, boards->len > 1 ? at : -1,
                   rect_cut_top(&area, MIN((int)rows->len + 1, MAX(area.height / 2, 2))));
        rect_cut_top(
            &area, gpu_draw_readings((struct rect){area.x, area.y, area.width, MIN(area.height, 2)},
                                     rows->pdata[at]));
        draw_rule(&area, used ? "Used by" : "No process is using them");
    }
    for (uint32_t i = 0; i < boards->len && area.height > 2; i++) {
        const struct board_row *row = rows->pdata[i];
        if (*row->users)
            draw_line(&area, styles.plain, "%.0f  %s", row->field[DEVICE_INDEX], row->users);
    }
    app_draw_empty(
        app, area,
        "No GPU work in this window.\nStart a CUDA or Vulkan program with `zonetop run`, and "
        "leave the gpu control on.");
}

static void draw_queues(const struct app *app, struct rect *area, uint32_t device, int most,
                        int chart_height)
{
    g_autoptr(GPtrArray) rows = gpu_queues(app, device);
    for (uint32_t i = 0; i < rows->len && (int)i < most; i++) {
        const struct queue_row *row = rows->pdata[i];
        const char *mark = row->estimated ? "~" : "";
        struct rect chart = rect_cut_top(area, i ? 1 : chart_height);
        struct rect text = rect_cut_left(&chart, 62);
        struct rect line = rect_cut_top(&text, 1);
        draw_format(&line, styles.accent, " %-4s", strrchr(row->name, ' ') + 1);
        draw_format(&line, styles.plain, " busy %s%s  depth %s%s, max %.0f  wait %s%s", mark,
                    phrase_share(row->busy_share).text, mark, phrase_count(row->depth_mean).text,
                    row->depth_most, mark, draw_time(row->wait_median).text);
        draw_line(&text, styles.faint, "     %s items; wait, from launch to start, p99 %s%s",
                  phrase_count(row->items).text, mark, draw_time(row->wait_p99).text);
        rect_cut_right(&chart, 1);
        gpu_draw_depth(chart, row->queue);
    }
}

static GPtrArray *idle_rows(const struct app *app, uint32_t device)
{
    GPtrArray *rows = g_ptr_array_new();
    for (uint32_t i = 0; i < app->stats->idles->len; i++) {
        struct idle_row *row = &g_array_index(app->stats->idles, struct idle_row, i);
        if (row->index == device && row->share >= 0.001)
            g_ptr_array_add(rows, row);
    }
    return rows;
}

static int compare_stalls(const void *left, const void *right)
{
    double a = ((const struct stall_row *)left)->samples;
    double b = ((const struct stall_row *)right)->samples;
    return (a < b) - (a > b);
}

/* A line with the kernel's reasons, whatever the source line. */
static void draw_reasons(struct rect line, const GPtrArray *rows)
{
    g_autoptr(GArray) reasons = g_array_new(false, false, sizeof(struct stall_row));
    double total = 0;
    for (uint32_t i = 0; i < rows->len; i++) {
        const struct stall_row *row = rows->pdata[i];
        uint32_t at = 0;
        while (at < reasons->len &&
               g_array_index(reasons, struct stall_row, at).reason != row->reason)
            at++;
        if (at == reasons->len)
            g_array_append_vals(reasons, &(struct stall_row){.reason = row->reason}, 1);
        g_array_index(reasons, struct stall_row, at).samples += row->samples;
        total += row->samples;
    }
    g_array_sort(reasons, compare_stalls);
    for (uint32_t i = 0; i < reasons->len; i++) {
        const struct stall_row *reason = &g_array_index(reasons, struct stall_row, i);
        if ((int)strlen(reason->reason) + 7 > line.width || reason->samples < total / 200)
            break;
        draw_format(&line, styles.strong, " %.0f%% ", 100 * reason->samples / total);
        draw_format(&line, styles.plain, "%s ", reason->reason);
    }
}

static void draw_kernel(const struct app *app, struct rect area, const struct row *row)
{
    g_autofree char *brief = name_brief(row->name);
    draw_rule(&area, "%s", brief);
    gpu_draw_work(&area, row);
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    for (uint32_t i = 0; i < app->stats->stalls->len; i++)
        if (g_array_index(app->stats->stalls, struct stall_row, i).kernel == row->name)
            g_ptr_array_add(rows, &g_array_index(app->stats->stalls, struct stall_row, i));
    for (uint32_t i = 0; i < app->stats->counters->len; i++) {
        const struct counter_row *counter =
            &g_array_index(app->stats->counters, struct counter_row, i);
        if (counter->work == row->name)
            draw_line(&area, styles.plain, "%8s %s a call", phrase_count(counter->mean).text,
                      counter->counter);
    }
    if (rows->len) {
        draw_reasons(rect_cut_top(&area, 1), rows);
        sheet_draw(&tables[TYPE_STALL], rows, -1, area);
    } else if (row->work.block && app_live(app)) {
        draw_line(&area, styles.faint,
                  "For where it stalls, switch on pc_sampling: c to choose it, then +.");
    }
}

static void draw_kernels(struct app *app, struct rect area, bool with_details)
{
    g_autoptr(GPtrArray) rows = kernel_rows(app);
    if (with_details && rows->len)
        draw_kernel(app,
                    rect_cut_bottom(&area, app->stats->stalls->len     ? area.height * 3 / 5
                                           : app->stats->counters->len ? 7
                                                                       : 3),
                    rows->pdata[app->gpu.rows.at]);
    grid_draw(&(struct grid){.table = &tables[TYPE_KERNEL],
                             .rows = rows,
                             .scroll = &app->gpu.rows,
                             .show_selection = true,
                             .rank_limit = 9},
              area);
}

/* The commonest, for as many as fit. */
static void draw_commands(const struct app *app, struct rect *area, int lines)
{
    const GArray *rows = app->stats->commands;
    if (!rows->len)
        return;
    bool framed = !isnan(g_array_index(rows, struct row, 0).work.per_frame);
    draw_rule(area, "Commands a %s", framed ? "frame" : "second");
    struct rect line = rect_cut_top(area, 1);
    for (const struct row *row = (struct row *)rows->data;
         row < (struct row *)rows->data + rows->len; row++) {
        struct phrase count = phrase_count(framed ? row->work.per_frame : row->rate);
        const char *name = row->text + (g_str_has_prefix(row->text, "vkCmd") ? strlen("vkCmd") : 0);
        if ((int)(strlen(count.text) + strlen(name)) + 3 > line.width) {
            if (!--lines)
                break;
            line = rect_cut_top(area, 1);
        }
        draw_format(&line, styles.strong, " %s ", count.text);
        draw_format(&line, styles.plain, "%s ", name);
    }
}

static void draw_faults(const struct app *app, struct rect *area)
{
    for (uint32_t i = 0; i < app->trace->processes->len && area->height > 8; i++) {
        const struct process *process = trace_process(app->trace, i);
        if (!*process->fault)
            continue;
        draw_line(area, styles.warning, "GPU fault: %s", process->fault);
        draw_line(area, styles.plain,
                  "The log names the work that %s (pid %" PRId64 ") left unfinished.",
                  process->name, process->is.pid);
    }
}

static void draw(struct app *app, struct rect area)
{
    const GArray *verdicts = app->stats->verdicts;
    if (!verdicts->len)
        draw_faults(app, &area);
    if (!verdicts->len && !app->stats->queues->len) {
        draw_boards(app, area);
        return;
    }
    int at = chosen(app, verdicts->len);
    const struct verdict_row *row =
        verdicts->len ? &g_array_index(verdicts, struct verdict_row, at) : NULL;
    const struct board_row *board = row ? gpu_board(app, row->uuid) : NULL;
    bool tall = area.height >= 30;
    if (board)
        draw_rule(&area, "%s, card %.0f, %s", row->device_name, board->field[DEVICE_INDEX],
                  app_window(app).text);
    else
        draw_rule(&area, "%s, %s", row ? row->device_name : "No work has finished",
                  app_window(app).text);
    int lines = MIN((int)verdicts->len, MAX(area.height / 5, 1));
    for (int i = MAX(at + 1 - lines, 0), end = i + lines; i < end; i++)
        gpu_draw_verdict(app, rect_cut_top(&area, 1),
                         &g_array_index(verdicts, struct verdict_row, i),
                         i == at && verdicts->len > 1);
    if (app->gpu.details && !tall) {
        draw_kernels(app, area, true);
        return;
    }
    if (row)
        gpu_draw_shares(rect_cut_top(&area, 1), row);
    if (board)
        rect_cut_top(
            &area, gpu_draw_readings(
                       (struct rect){area.x, area.y, area.width, MIN(area.height / 6, 3)}, board));
    draw_rule(&area, row && row->warm_up ? "Queues, warm-up included" : "Queues");
    draw_queues(app, &area, row ? row->index : NONE, MAX(area.height / 6, 1), tall ? 3 : 2);

    draw_commands(app, &area, tall ? 2 : 1);

    g_autoptr(GPtrArray) idle = idle_rows(app, row ? row->index : NONE);
    if (idle->len) {
        struct rect place = area.width >= SIDE_BY_SIDE && tall
                                ? rect_cut_right(&area, area.width / 3)
                                : rect_cut_top(&area, MIN((int)idle->len + 2, area.height * 2 / 5));
        draw_rule(&place, "Idle, by what the launching thread did");
        sheet_draw(&tables[TYPE_IDLE], idle, -1, place);
        rect_cut_right(&area, place.x > area.x);
    }
    draw_rule(&area,
              app->stats->commands->len ? "Top work, by self time" : "Top kernels and copies");
    draw_kernels(app, area, tall);
}

/* The first press says what it would cost. */
static void ask_for_full(struct app *app)
{
    const struct process *process = controls_process(app->trace, SETTING_GPU);
    if (!process)
        return;
    bool full = process->is.settings.value[SETTING_GPU] == GPU_FULL;
    if (full || clock_now() - app->gpu.cost_stated < CONFIRM_TIME) {
        live_set(app->watch->live, (struct assignment){SETTING_GPU, full ? GPU_AUTO : GPU_FULL});
        app->gpu.cost_stated = 0;
        return;
    }
    double cost = fmin((double)process_gpu_status(process, STATUS_GPU_COST) / 1e6, 0.5);
    app->gpu.cost_stated = clock_now();
    g_autofree char *share =
        cost ? g_strconcat("~", phrase_share(cost).text, NULL) : g_strdup("up to 40%");
    app_flash(app, "Full tracing would cost %s%s. F again to go on.", share,
              process_uses(process, GPU_API_CUDA) ? ", and part stays after it" : "");
}

static bool handle(struct app *app, enum request request)
{
    g_autoptr(GPtrArray) rows = kernel_rows(app);
    struct scroll scroll = app->gpu.rows;
    if (request == REQUEST_FULL_TRACING)
        ask_for_full(app);
    else if (request == REQUEST_PREVIOUS_COLUMN || request == REQUEST_LEFT)
        app->gpu.chosen--;
    else if (request == REQUEST_NEXT_COLUMN || request == REQUEST_RIGHT)
        app->gpu.chosen++;
    else if (request == REQUEST_OPEN && rows->len && (app->gpu.details || LINES >= 34))
        zones_show_on_timeline(app, rows->pdata[scroll.at]);
    else if (request == REQUEST_OPEN || (request == REQUEST_BACK && app->gpu.details))
        app->gpu.details = request == REQUEST_OPEN;
    else if (rows->len && scroll_handle(&scroll, request, (int)rows->len))
        app->gpu.name = ((const struct row *)rows->pdata[scroll.at])->index;
    else
        return false;
    return true;
}

const struct view gpu_view = {.title = "GPU", .digit = '4', .draw = draw, .handle = handle};
