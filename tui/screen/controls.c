#include "tui/screen/controls.h"

#include <inttypes.h>
#include <string.h>

/* Keys pressed within this time count from what was last asked for, not from its echo. */
#define ECHO_TIME (300 * MILLISECOND)

#define COST_WORTH_SHOWING 3000 /* parts per million */

/* The running process that samples the most stands for them all, or else one that uses a GPU. */
const struct process *controls_process(const struct trace *trace, enum setting_id id)
{
    const struct process *best = NULL;
    for (uint32_t i = 0; i < trace->processes->len; i++) {
        const struct process *process = trace_process(trace, i);
        if (process->is.running &&
            (!best || (id == SETTING_SAMPLE_HZ
                           ? process->is.sampler[SAMPLER_COST] > best->is.sampler[SAMPLER_COST]
                       : id == SETTING_ZONES ? process->is.sparsest > best->is.sparsest
                                             : process_gpu_status(process, STATUS_GPU_STATE) &&
                                                   !process_gpu_status(best, STATUS_GPU_STATE))))
            best = process;
    }
    return best;
}

static char *describe_gpu(const struct process *process, enum setting_id id, const char *asked)
{
    static const char *const states[GPU_STATE_LIMIT] = {[GPU_STATE_OFF] = "off",
                                                        [GPU_STATE_LIGHT] = "light",
                                                        [GPU_STATE_FULL] = "full",
                                                        [GPU_STATE_ASIDE] = "stepped aside"};
    uint64_t state = process_gpu_status(process, STATUS_GPU_STATE);
    uint64_t rate = process_gpu_status(process, STATUS_GPU_SAMPLE);
    uint64_t period = process_gpu_status(process, STATUS_GPU_PERIOD);
    uint32_t value = process->is.settings.value[id];
    if (id == SETTING_GPU && state && state < GPU_STATE_LIMIT && strcmp(states[state], asked) != 0)
        return g_strdup_printf("%s, %s", asked, states[state]);
    if (id == SETTING_GPU_SAMPLE && value != GPU_SAMPLE_AUTO)
        return g_strconcat("1/", asked, NULL);
    if (id == SETTING_GPU_SAMPLE && (state == GPU_STATE_LIGHT || state == GPU_STATE_ASIDE))
        return g_strdup_printf("auto 1/%" PRIu64, rate);
    if (id == SETTING_PC_SAMPLING && value && period != value)
        return period ? g_strdup_printf("%s, at %" PRIu64, asked, period)
                      : g_strconcat(asked, ", not on", NULL);
    return g_strdup(asked);
}

static char *describe_sampler(const struct app *app, const struct process *process)
{
    uint32_t asked = process->is.settings.value[SETTING_SAMPLE_HZ];
    const uint64_t *sampler = process->is.sampler;
    double achieved = app->stats->sampled.count * SECOND / app->stats->sampled.running;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u", asked);
    if (asked && sampler[SAMPLER_METHOD] == METHOD_TIMERS && app->stats->sampled.count >= 10)
        g_string_append_printf(text, ", %.0f by timers", achieved);
    else if (asked && sampler[SAMPLER_METHOD] == METHOD_TIMERS)
        g_string_append(text, " by timers");
    else if (asked == SAMPLE_HZ_USUAL && sampler[SAMPLER_RATE] && sampler[SAMPLER_RATE] < asked)
        g_string_append_printf(text, ", at %" PRIu64, sampler[SAMPLER_RATE]);
    if (asked && sampler[SAMPLER_COST] >= COST_WORTH_SHOWING)
        g_string_append_printf(text, ", costs %s",
                               phrase_share((double)sampler[SAMPLER_COST] / 1e6).text);
    return g_string_free(text, false);
}

/* What was asked for, and with `achieved`, what came of it. */
static char *describe(const struct app *app, enum setting_id id, bool achieved)
{
    const struct process *process = controls_process(app->trace, id);
    if (id == SETTING_SAMPLE_HZ)
        return describe_sampler(app, process);
    char text[SETTING_TEXT_SIZE];
    uint32_t value = process->is.settings.value[id];
    setting_format(id, value, text);
    if (id == SETTING_GPU || id == SETTING_GPU_SAMPLE || id == SETTING_PC_SAMPLING)
        return describe_gpu(process, id, text);
    if (id == SETTING_ZONES && value <= ZONES_SPARSEST)
        return g_strconcat("1/", text, NULL);
    if (id != SETTING_ZONES || value != ZONES_AUTO || !process->is.sampled_sites)
        return g_strconcat(text, setting_table[id].unit == UNIT_PERCENT ? "%" : "", NULL);
    if (!achieved)
        return g_strdup_printf("auto 1/%" PRIu64, process->is.sparsest);
    return g_strdup_printf(process->is.sampled_sites == 1 ? "auto, %" PRIu64 " site at 1/%" PRIu64
                                                          : "auto, %" PRIu64 " sites to 1/%" PRIu64,
                           process->is.sampled_sites, process->is.sparsest);
}

/* Those of one GPU API take room only where they mean something. */
static bool shown(const struct app *app, enum setting_id id)
{
    const struct process *process = controls_process(app->trace, id);
    if (!process || !*setting_table[id].presets)
        return false;
    if (id == SETTING_DRAWS || id == SETTING_STATISTICS || id == SETTING_BREADCRUMBS ||
        id == SETTING_STUCK)
        return process_uses(process, GPU_API_VULKAN);
    if (id == SETTING_PC_SAMPLING && process_uses(process, GPU_API_VULKAN))
        return process_uses(process, GPU_API_CUDA);
    return (id != SETTING_GPU_SAMPLE && id != SETTING_PC_SAMPLING) || id == app->control ||
           process_gpu_status(process, STATUS_GPU_STATE);
}

void controls_select_next(struct app *app)
{
    do
        app->control = (app->control + 1) % SETTING_COUNT;
    while (app->control && !shown(app, app->control));
    app_flash(app, "%s: %s", setting_table[app->control].key, setting_table[app->control].help);
}

void controls_ask_renderdoc(struct app *app)
{
    for (uint32_t i = 0; i < app->trace->processes->len; i++) {
        const struct process *process = trace_process(app->trace, i);
        uint32_t asked = process->is.settings.value[SETTING_RENDERDOC];
        if (process->is.running && process_uses(process, GPU_API_VULKAN) &&
            asked + 1 < RENDERDOC_OFF) {
            live_set(app->watch->live, (struct assignment){SETTING_RENDERDOC, asked + 1});
            app_flash(app, "Saving the next frame for RenderDoc...");
            return;
        }
    }
    app_flash(app, "That needs a Vulkan program that was started with run --renderdoc.");
}

void controls_draw(const struct app *app, struct rect area)
{
    if (area.height > 1)
        draw_rule(&area, "Sampling");
    bool wide = area.width >= 150;
    bool roomy = area.width >= 80;
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    int widths[SETTING_COUNT] = {0};
    int needed = 0;
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        g_ptr_array_add(values, shown(app, id) ? describe(app, id, roomy) : NULL);
        if (values->pdata[id])
            widths[id] = (int)(strlen(setting_table[id].key) + strlen(values->pdata[id])) + 2 +
                         (id == app->control || wide ? 4 : 0) + roomy;
        needed += id <= app->control ? widths[id] : 0;
    }
    for (enum setting_id id = 0; id < SETTING_COUNT; needed -= widths[id++]) {
        bool selected = id == app->control;
        if (!widths[id] || (id < app->control && needed > area.width))
            continue;
        if (!selected && widths[id] - roomy > area.width)
            break;
        draw_format(&area, selected ? styles.strong : styles.faint, " %s ", setting_table[id].key);
        if (selected || wide)
            draw_format(&area, selected ? styles.selected : styles.plain, "%s %s %s", glyphs->left,
                        (char *)values->pdata[id], glyphs->right);
        else
            draw_text(&area, styles.plain, values->pdata[id]);
        rect_cut_left(&area, roomy);
    }
}

static uint32_t preset(enum setting_id id, int index)
{
    uint32_t value = 0;
    setting_parse(id, setting_table[id].presets[index], &value);
    return value;
}

/* The preset that equals the value, or failing that the nearest. */
static int nearest_preset(enum setting_id id, uint32_t value, int count)
{
    int best = 0;
    for (int i = 1; i < count; i++)
        if (llabs((int64_t)preset(id, i) - value) < llabs((int64_t)preset(id, best) - value))
            best = i;
    return best;
}

void controls_step(struct app *app, int direction)
{
    static struct assignment asked;
    static int64_t asked_at;
    const struct process *process = controls_process(app->trace, app->control);
    if (!process)
        return;
    enum setting_id id = app->control;
    uint32_t value = asked.id == id && clock_now() - asked_at < ECHO_TIME
                         ? asked.value
                         : process->is.settings.value[id];
    int count = (int)g_strv_length((char **)setting_table[id].presets);
    int index = nearest_preset(id, value, count) + direction;
    asked = (struct assignment){id, preset(id, CLAMP(index, 0, count - 1))};
    asked_at = clock_now();
    live_set(app->watch->live, asked);
}
