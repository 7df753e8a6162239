/* The keys, the settings, and how to read the screen. */
#include "tui/screen/app.h"

#define LABEL_WIDTH 12

static const char *const legend[][2] = {
    {"~", "an estimate from the calls that were timed; counts are exact"},
    {"shading", "many short calls share the cell; the denser, the busier"},
    {"SELF", "time in a zone but not in its callees, as a share of the window"},
    {"overhead", "what profiling costs the thread that pays most, as a model puts it"},
    {"ring", "the fullest ring; past 80% events are about to be lost"},
    {"lag", "the longest that an event waited for the publisher"},
    {"lost", "events dropped, by a full ring or on the way to this viewer"},
    {"depth", "GPU work submitted to a queue and not yet finished"},
    {"GPU TIME", "of the GPU work that was launched inside a zone"},
    {"input", "the GPU was idle while its thread launched nothing for over 0.5 ms"},
    {"sync", "it was idle because the thread had waited for it, and so fell behind"},
    {"launch", "it was idle between launches: they come more slowly than it works"},
    {"queued", "it was idle with work waiting, for another GPU, process or callback"},
    {"OCCUP", "the share of an SM's warps that a kernel's launch could keep resident"},
    {"READY", "a thread could have run, but was waiting for a CPU"},
    {"WAITED", "the share of a lock's takings that had to wait"},
    {"[kernel]", "CPU time in system calls and page faults, which has no stack"},
    {"[unknown]", "code with no name; [truncated], callers that could not be found"},
    {"[lost]", "CPU time that no stack sample accounts for"},
    {"Coarse", "the detail of this stretch has made way for newer events"},
};

static void add(GPtrArray *lines, const char *label, const char *text)
{
    g_ptr_array_add(lines, (void *)label);
    g_ptr_array_add(lines, (void *)text);
}

static void draw(struct app *app, struct rect area)
{
    /* Pairs of a label and a text. A heading has no label. */
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    add(lines, NULL, "Keys");
    for (const struct binding *binding = bindings; binding->label; binding++)
        if (app_live(app) || !binding->live)
            add(lines, binding->label, binding->help);
    add(lines, NULL, "Sampling controls, which last until you leave");
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        add(lines, setting_table[id].key, setting_table[id].help);
    add(lines, NULL, "Reading the screen");
    for (size_t i = 0; i < G_N_ELEMENTS(legend); i++)
        add(lines, legend[i][0], legend[i][1]);

    int count = (int)lines->len / 2;
    app->help.page = area.height - 1;
    app->help.at = MAX(MIN(app->help.at, count - area.height), 0);
    for (size_t i = (size_t)app->help.at; i < (size_t)count && area.height; i++) {
        const char *label = lines->pdata[2 * i];
        const char *text = lines->pdata[2 * i + 1];
        if (area.height == 1 && i + 1 < (size_t)count) {
            draw_line(&area, styles.faint, "%s more", glyphs->falling);
        } else if (!label) {
            draw_rule(&area, "%s", text);
        } else {
            struct rect line = rect_cut_top(&area, 1);
            struct rect left = rect_cut_left(&line, LABEL_WIDTH);
            draw_line(&left, styles.accent, "%s", label);
            draw_text(&line, styles.plain, text);
        }
    }
}

static bool handle(struct app *app, enum request request)
{
    return scroll_handle(&app->help, request, G_MAXINT16);
}

const struct view help_view = {.title = "Help", .draw = draw, .handle = handle};
