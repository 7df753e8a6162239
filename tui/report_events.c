#include "tui/report_events.h"

#include <inttypes.h>
#include <stdio.h>

#include "trace/events.h"
#include "tui/text_table.h"

static void print_json(const struct events *events, const GPtrArray *rows)
{
    json_t *array = json_array();
    for (uint32_t i = 0; i < rows->len; i++)
        json_array_append_new(array, columns_json(&event_table, rows->pdata[i], json_object()));
    text_table_print_json(json_pack("{s:I, s:I, s:I, s:o}", "frame",
                                    (json_int_t)events->stretch.frame, "duration_ns",
                                    (json_int_t)(events->stretch.to - events->stretch.from),
                                    "omitted", (json_int_t)events->omitted, "events", array));
}

int report_events(struct trace *trace, const struct options *options)
{
    uint32_t series = events_series(trace);
    struct stretch stretch;
    if (series == NONE) {
        complain("the capture has no frames of a Vulkan program");
        return EXIT_FAILURE;
    }
    if (!events_find_frame(trace, series, options->frame, &stretch)) {
        complain("there is no frame %" PRIu64 ": the capture has %" PRIu64, options->frame,
                 trace_series(trace, series)->frames->count);
        return EXIT_FAILURE;
    }
    struct events *events = options->frame == FRAME_SLOWEST
                                ? events_new_to_blame(trace, series, stretch)
                                : events_new(trace, stretch);
    if (events->stretch.frame != stretch.frame)
        complain("frame %" PRIu64
                 " was the slowest, at %s, as it waited for the work of frame %" PRIu64,
                 stretch.frame, phrase_time((double)(stretch.to - stretch.from), SPELL_ASCII).text,
                 events->stretch.frame);
    stretch = events->stretch;
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    for (uint32_t i = 0; i < events->all->len; i++)
        if (options_pass(options, g_array_index(events->all, struct event, i).line))
            g_ptr_array_add(rows, &g_array_index(events->all, struct event, i));
    if (options->format == FORMAT_JSON) {
        print_json(events, rows);
    } else if (options->format == FORMAT_CSV) {
        text_table_print_csv(&event_table, rows);
    } else {
        g_autofree char *summary = text_clean(events->summary, "");
        printf("frame %" PRIu64 ", %s: %s\n\n", stretch.frame,
               phrase_time((double)(stretch.to - stretch.from), SPELL_ASCII).text,
               *summary ? summary : "no finished work");
        text_table_print(&event_table, rows);
    }
    g_autofree char *shortfall = trace_shortfall(trace);
    if (shortfall)
        complain("%s", shortfall);
    if (stats_lost(trace))
        complain("%.0f events of the run were lost, and some may be of this frame",
                 stats_lost(trace));
    if (events->omitted)
        complain("%" PRIu64 " events after the first %d are left out", events->omitted,
                 EVENT_LIMIT);
    events_free(events);
    return EXIT_SUCCESS;
}
