#include "trace/trace.h"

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

static void forget(void *tally, void *series)
{
    GPtrArray *figures = ((struct tally *)tally)->figures;
    if (*(uint32_t *)series < figures->len)
        figures_free(g_steal_pointer(&figures->pdata[*(uint32_t *)series]));
}

void trace_forget_series(struct trace *trace, uint32_t series)
{
    forget(trace->past, &series);
    forget(trace->current, &series);
    g_queue_foreach(&trace->recent, forget, &series);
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
