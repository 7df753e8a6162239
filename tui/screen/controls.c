#include "tui/screen/controls.h"

#include <inttypes.h>
#include <string.h>

/* Keys pressed within this time count from what was last asked for, not from its echo. */
#define ECHO_TIME (300 * MILLISECOND)

/* The running process that samples the most stands for them all. */
static const struct process *representative(const struct trace *trace)
{
    const struct process *best = NULL;
    for (uint32_t i = 0; i < trace->processes->len; i++) {
        const struct process *process = trace_process(trace, i);
        if (process->is.running && (!best || process->is.sparsest > best->is.sparsest))
            best = process;
    }
    return best;
}

/* What was asked for, and with `achieved`, what came of it. */
static char *describe(const struct process *process, enum setting_id id, bool achieved)
{
    char text[SETTING_TEXT_SIZE];
    uint32_t value = process->is.settings.value[id];
    setting_format(id, value, text);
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

void controls_draw(const struct app *app, struct rect area)
{
    if (area.height > 1)
        draw_rule(&area, "Sampling");
    const struct process *process = representative(app->trace);
    bool wide = area.width >= 104;
    bool roomy = area.width >= 80;
    for (enum setting_id id = area.width < 72 ? app->control : 0; process && id < SETTING_COUNT;
         id++) {
        g_autofree char *value = describe(process, id, roomy);
        bool selected = id == app->control;
        draw_format(&area, selected ? styles.strong : styles.faint, " %s ", setting_table[id].key);
        if (selected || wide)
            draw_format(&area, selected ? styles.selected : styles.plain, "%s %s %s", glyphs->left,
                        value, glyphs->right);
        else
            draw_text(&area, styles.plain, value);
        rect_cut_left(&area, wide + roomy);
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
    const struct process *process = representative(app->trace);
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
