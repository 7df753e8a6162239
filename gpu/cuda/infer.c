#include "gpu/cuda/infer.h"

/* Between kernels that are queued back to back. */
#define GAP INT64_C(1100)

static int64_t within(int64_t value, int64_t least, int64_t most)
{
    value = value < least ? least : value;
    return value > most ? most : value;
}

/* Returns the first of the last run. */
static size_t run_forward(struct placing *items, size_t count, struct bounds bounds)
{
    size_t run = 0;
    int64_t free_from = bounds.from;
    for (size_t i = 0; i < count; i++) {
        int64_t ready = items[i].submitted + bounds.latency;
        run = ready > free_from + GAP && ready < bounds.until ? i : run;
        items[i].start = ready > free_from + GAP ? ready : free_from + GAP;
        items[i].end = free_from = items[i].start + items[i].expected;
    }
    return run;
}

static void shift(struct placing *items, size_t from, size_t count, int64_t by)
{
    for (size_t i = from; i < count; i++) {
        items[i].start += by;
        items[i].end += by;
    }
}

/* Time that is left over goes to a wait or to communication, if there is either. */
static bool absorb(struct placing *items, size_t count, int64_t excess)
{
    for (size_t i = count; i--;) {
        if (items[i].elastic && !items[i].held)
            items[i].end += excess;
        if (items[i].elastic || items[i].held) {
            shift(items, i + !items[i].held, count, excess);
            return true;
        }
    }
    return false;
}

static void scale(struct placing *items, size_t count, int64_t until)
{
    int64_t origin = items->start;
    if (until <= origin || items[count - 1].end <= origin)
        return;
    double factor = (double)(until - origin) / (double)(items[count - 1].end - origin);
    for (size_t i = 0; i < count; i++) {
        items[i].start = origin + (int64_t)((double)(items[i].start - origin) * factor);
        items[i].end = origin + (int64_t)((double)(items[i].end - origin) * factor);
        /* Queued kernels stay back to back, however much longer than expected they ran. */
        if (i && items[i - 1].end < items[i].start - 2 * GAP)
            items[i - 1].end = items[i].start - 2 * GAP;
    }
}

void infer_places(struct placing *items, size_t count, struct bounds bounds)
{
    if (!count)
        return;
    size_t run = run_forward(items, count, bounds);
    int64_t excess = bounds.until - items[count - 1].end;
    if (excess < 0 || (bounds.tight && !absorb(items, count, excess)))
        scale(items + run, count - run, bounds.until);
    for (size_t i = 0; i < count; i++) {
        int64_t earliest = i ? items[i - 1].end : bounds.from;
        earliest = earliest > items[i].submitted ? earliest : items[i].submitted;
        int64_t latest = bounds.until > earliest ? bounds.until : earliest;
        items[i].start = within(items[i].start, earliest, latest);
        items[i].end = within(items[i].end, items[i].start, latest);
    }
}
