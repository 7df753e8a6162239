#include "trace/model.h"

#include "trace/demangle.h"

char *name_brief(const struct name *name)
{
    return name->is.demangled ? demangle_brief(name->text) : g_strdup(name->text);
}

void trace_log(struct trace *trace, enum log_kind kind, int64_t time, uint32_t lane, char *text)
{
    const struct log_line *line = log_add(&trace->log, kind, time, lane, text);
    if (trace->on_log)
        trace->on_log(trace->context, line);
}

void trace_alert(struct trace *trace, const struct process *process, int64_t time, const char *text)
{
    trace_log(
        trace, LOG_NOTICE, time, NONE,
        g_strdup_printf("%s (pid %" G_GINT64_FORMAT "): %s", process->name, process->is.pid, text));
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

/* With two copies of the client, the one that launches has a lane of its own. */
uint32_t trace_thread_lane(const struct trace *trace, uint32_t process, uint64_t tid)
{
    uint32_t found = NONE;
    for (uint32_t index = 0; tid && index < trace->lanes->len; index++) {
        const struct lane *lane = trace_lane(trace, index);
        if (lane->is.kind == LANE_THREAD && lane->is.process == process && lane->is.tid == tid &&
            (found == NONE || lane->doings.turns))
            found = index;
    }
    return found;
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
            return g_strdup_printf("cut short: part of the run of %s (pid %" G_GINT64_FORMAT
                                   ") was not recorded",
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
