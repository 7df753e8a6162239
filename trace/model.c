#include "trace/model.h"

#include <string.h>

#include "trace/account.h"
#include "trace/history.h"
#include "trace/tables.h"

/* The rest is for the sockets' queues, the log, and drawing. */
#define TABLE_SHARE 4
#define HISTORY_SHARE 2

struct trace *trace_new(size_t memory, bool timeline)
{
    struct trace *trace = g_new0(struct trace, 1);
    trace->table_limit = memory / TABLE_SHARE;
    trace->past = tally_new(0);
    trace->current = tally_new(0);
    trace->history = timeline ? history_new(trace, memory / HISTORY_SHARE) : NULL;
    trace->decoder = g_new(struct decoder, 1);
    trace->account = account_new();
    trace->nesting = g_array_new(false, true, sizeof(uint32_t));
    tables_init(trace);
    return trace;
}

void trace_free(struct trace *trace)
{
    if (!trace)
        return;
    tables_destroy(trace);
    tally_free(trace->past);
    tally_free(trace->current);
    g_queue_clear_full(&trace->recent, (GDestroyNotify)tally_free);
    log_clear(&trace->log);
    if (trace->history)
        history_free(trace->history);
    g_array_unref(trace->nesting);
    g_free(trace->decoder);
    g_free(trace->account);
    g_free(trace->damage);
    g_free(trace);
}

void trace_cut(struct trace *trace, int64_t now)
{
    tally_merge(trace->past, trace->current);
    g_queue_push_tail(&trace->recent, trace->current);
    trace->current = tally_new(now);
    tables_measure(trace);
    /* When memory is short, the recent window shrinks before anything is given up. */
    while (trace->recent.length > RECENT_TALLIES ||
           (trace->recent.length > 1 &&
            trace->table_bytes + trace->tally_bytes > trace->table_limit / 2)) {
        struct tally *oldest = g_queue_pop_head(&trace->recent);
        trace->tally_bytes -= tally_bytes(oldest);
        tally_free(oldest);
    }
}

void trace_log(struct trace *trace, enum log_kind kind, int64_t time, uint32_t lane, char *text)
{
    const struct log_line *line = log_add(&trace->log, kind, time, lane, text);
    if (trace->on_log)
        trace->on_log(trace->context, line);
}

void trace_damage(struct trace *trace, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!trace->damage)
        trace->damage = g_strdup(text);
    trace_log(trace, LOG_NOTICE, trace->is.end, NONE, text);
}

bool trace_running(const struct trace *trace)
{
    for (uint32_t index = 0; index < trace->processes->len; index++)
        if (trace_process(trace, index)->is.running)
            return true;
    return false;
}

char *trace_shortfall(const struct trace *trace)
{
    if (trace->damage)
        return g_strdup(trace->damage);
    if (trace->is.exit_signal)
        return g_strdup_printf("cut short: the program was killed by signal %u (%s)",
                               trace->is.exit_signal, g_strsignal((int)trace->is.exit_signal));
    for (uint32_t index = 0; index < trace->processes->len; index++) {
        const struct process *process = trace_process(trace, index);
        if ((process->is.running || process->is.cut_off) && trace_shows_process(trace, index))
            return g_strdup_printf(
                "cut short: recording stopped before the end of %s (pid %" G_GINT64_FORMAT ")",
                process->name, process->is.pid);
    }
    return NULL;
}

bool trace_shows_process(const struct trace *trace, uint32_t process)
{
    if (trace_process(trace, process)->is.recorded)
        return true;
    for (uint32_t other = 0; other < trace->processes->len; other++)
        if (trace_process(trace, other)->is.recorded)
            return false;
    /* A wrapper that became something else by exec is not a process of its own. */
    return process + 1 == trace->processes->len ||
           trace_process(trace, process + 1)->is.pid != trace_process(trace, process)->is.pid;
}
