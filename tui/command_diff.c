/* `zonetop diff`: what got slower or faster between two captures. */
#include <math.h>
#include <stdio.h>

#include "trace/capture_reader.h"
#include "trace/comparison.h"
#include "tui/commands.h"
#include "tui/text_table.h"

#define USUAL_TOLERANCE 0.05

struct side {
    struct captures *captures;
    struct stats *stats;
    bool complete;
};

static bool open_side(struct side *side, char *path, size_t memory)
{
    g_autofree char *error = NULL;
    side->captures = captures_open((char *[]){path, NULL}, memory, false, &error);
    if (!side->captures) {
        complain("%s", error);
        return false;
    }
    const struct trace *trace = captures_trace(side->captures);
    side->stats = stats_new(trace, WINDOW_WHOLE, trace->is.end, false);
    g_autofree char *shortfall = trace_shortfall(trace);
    side->complete = !shortfall;
    if (shortfall)
        complain("%s is incomplete: %s", path, shortfall);
    if (side->stats->all.lost)
        complain("%s lost %.0f events", path, side->stats->all.lost);
    return true;
}

static void print(const struct options *options, const GPtrArray *rows, const struct side sides[2],
                  uint32_t regressions)
{
    if (options->format == FORMAT_CSV) {
        text_table_print_csv(&comparison_table, rows);
    } else if (options->format == FORMAT_TEXT) {
        text_table_print(&comparison_table, rows);
    } else {
        json_t *array = json_array();
        for (uint32_t i = 0; i < rows->len; i++)
            json_array_append_new(array,
                                  columns_json(&comparison_table, rows->pdata[i], json_object()));
        text_table_print_json(json_pack("{s:I, s:b, s:o}", "regressions", (json_int_t)regressions,
                                        "complete", sides[0].complete && sides[1].complete,
                                        "changes", array));
    }
}

static int compare(const struct options *options, const struct side sides[2])
{
    bool gate = !isnan(options->fail_over);
    g_autoptr(GArray) all = comparison_new(sides[0].stats, sides[1].stats,
                                           gate ? options->fail_over / 100 : USUAL_TOLERANCE);
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    uint32_t regressions = 0;
    uint32_t paired = 0;
    EACH_ITEM(all, struct comparison, both) {
        if (!options_pass(options, both->text))
            continue;
        regressions += both->outcome <= OUTCOME_SLOWER_TAIL;
        paired += both->count[0] && both->count[1];
        if (!options->top || rows->len < options->top)
            g_ptr_array_add(rows, both);
    }
    print(options, rows, sides, regressions);
    fflush(stdout);
    if (!paired)
        complain("the captures have no zone, kernel or frame in common%s",
                 options->filter ? " that matches --filter" : "");
    else if (gate && regressions)
        complain("%u of %u got slower by over %g%%", regressions, paired, options->fail_over);
    return gate && (regressions || !paired) ? EXIT_FAILURE : EXIT_SUCCESS;
}

int command_diff(const struct options *options)
{
    if (g_strv_length(options->operands) != 2) {
        complain("diff needs two files, BASE and NEW");
        return EXIT_USAGE;
    }
    struct side sides[2] = {0};
    int status = open_side(&sides[0], options->operands[0], options->memory) &&
                         open_side(&sides[1], options->operands[1], options->memory)
                     ? compare(options, sides)
                     : EXIT_FAILURE;
    for (int i = 0; i < 2 && sides[i].captures; i++) {
        stats_free(sides[i].stats);
        captures_close(sides[i].captures);
    }
    return status;
}
