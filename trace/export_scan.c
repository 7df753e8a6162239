#include "trace/export_scan.h"

#include <string.h>

#include "trace/history.h"

#define PROGRESS_EVERY 16384

struct scanner {
    struct history_scan scan;
    struct export_pass *pass;
    const struct walk_handlers *handlers;
    void *context;
    uint64_t spans;
    uint64_t calls;
    uint64_t expected;
};

static void scan_all(struct trace *trace, struct history_scan *scan)
{
    static struct filter everything;
    memset(&everything, 0xff, sizeof everything);
    scan->from = INT64_MIN;
    scan->to = INT64_MAX;
    scan->any_of = &everything;
    history_scan(trace->history, scan);
}

static void on_span(void *context, const struct walk *walk, const struct span *span)
{
    struct scanner *scanner = context;
    const struct export_pass *pass = scanner->pass;
    scanner->calls +=
        (span->kind == SITE_ZONE || span->kind == SITE_GPU) && span->began && span->weight;
    if (++scanner->spans % PROGRESS_EVERY == 0 &&
        !pass->progress(pass->context, (double)scanner->calls /
                                           (double)MAX(scanner->expected, scanner->calls + 1)))
        scanner->scan.to = INT64_MIN;
    scanner->handlers->span(scanner->context, walk, span);
}

static void on_record(void *context, struct walk *walk, const struct record *record, int64_t time)
{
    const struct scanner *scanner = context;
    if (walk->source && scanner->handlers->record)
        scanner->handlers->record(scanner->context, walk, record, time);
}

void export_scan(struct export_pass *pass, const struct walk_handlers *handlers, void *context)
{
    struct scanner scanner = {
        .scan = {.handlers = {.span = on_span, .record = on_record}, .context = &scanner},
        .pass = pass,
        .handlers = handlers,
        .context = context};
    EACH_ITEM(pass->stats->zones, struct row, row)
        scanner.expected += row->figures->sums.timed;
    scan_all(pass->trace, &scanner.scan);
    pass->missed = scanner.expected - MIN(scanner.calls, scanner.expected);
}

static void note_start(void *context, const struct walk *walk, const struct span *span)
{
    int64_t *origin = context;
    *origin = MIN(*origin, span->start);
    if (span->kind == SITE_GPU)
        *origin = MIN(*origin, walk_time(walk, walk->record->field[GPU_SUBMITTED]));
}

/* These begin within their run, which the trace's start allows for. */
static void pass_over(void *context, const struct walk *walk, const struct plain_call *calls,
                      size_t count)
{
    (void)context;
    (void)walk;
    (void)calls;
    (void)count;
}

int64_t export_origin(struct trace *trace)
{
    int64_t origin = trace->is.start;
    scan_all(trace, &(struct history_scan){.handlers = {.span = note_start, .calls = pass_over},
                                           .context = &origin});
    return origin;
}
