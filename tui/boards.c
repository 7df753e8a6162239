#include "tui/boards.h"

#include <string.h>

#include "gpu/nvml/monitor.h"
#include "trace/gpu_stats.h"
#include "tui/records.h"

static bool in_use(const struct trace *trace, const char *uuid)
{
    for (uint32_t index = 0; index < trace->devices->len; index++)
        if (strcmp(trace_name(trace, trace_device(trace, index)->is.name)->places, uuid) == 0)
            return true;
    return false;
}

void boards_pump(struct watch *watch)
{
    bool all = !watch->job && !*watch->options->operands;
    if (all || watch->trace->devices->len)
        monitor_start();
    for (const struct record *record; (record = monitor_next());) {
        g_autofree char *uuid = g_strndup(record->text, record->length);
        if (!all && !in_use(watch->trace, uuid))
            continue;
        live_add_record(watch->live, record);
        if (watch->second)
            live_add_record(watch->second, record);
    }
}

void boards_describe_user(const char *pid)
{
    if (strspn(pid, "0123456789") != strlen(pid))
        return;
    monitor_start();
    for (int64_t until = clock_now() + ANSWER_LIMIT; monitor_starting() && clock_now() < until;)
        g_usleep(1000);
    struct trace *trace = trace_new(TRACE_MEMORY_DEFAULT, false);
    for (const struct record *record; (record = monitor_next());)
        board_add_record(trace, record, 0);
    struct stats *stats = stats_new(trace, WINDOW_RECENT, 0, false);
    g_autofree char *mark = g_strconcat("\n", pid, "\t", NULL);
    for (uint32_t i = 0; i < stats->boards->len; i++) {
        const struct board_row *row = &g_array_index(stats->boards, struct board_row, i);
        g_autofree char *users = g_strconcat("\n", row->board->users, NULL);
        g_autoptr(GString) line = g_string_new("it uses");
        records_append_text(line, TYPE_DEVICE, row);
        if (strstr(users, mark))
            complain("%s", line->str);
    }
    stats_free(stats);
    trace_free(trace);
}
