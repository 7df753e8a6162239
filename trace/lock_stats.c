#include <math.h>
#include <string.h>

#include "trace/cpu_stats.h"

static struct lock_row *find_row(struct stats *stats, const struct trace *trace, uint32_t *rows,
                                 uint32_t index)
{
    const struct lock *lock = &g_array_index(trace->locks.all.items, struct lock, index);
    if (!rows[index]) {
        const struct spot *taken =
            lock->taken == NONE ? NULL : stacks_spot_at(&trace->stacks, lock->taken);
        struct lock_row row = {
            .process = trace_process(trace, lock->process),
            .index = index,
            .name = stats_keep(stats, locks_name(trace, index)),
            .place =
                taken ? stats_keep(stats,
                                   stacks_place(trace, stacks_line_at(&trace->stacks,
                                                                      taken->first_line +
                                                                          taken->line_count - 1)))
                      : ""};
        rows[index] = g_array_append_val(stats->locks, row)->len;
    }
    return &g_array_index(stats->locks, struct lock_row, rows[index] - 1);
}

static void add_block(struct stats *stats, const struct trace *trace, struct lock_row *lock,
                      const struct use *use, const char *state)
{
    struct block_row row = {
        .process = lock->process,
        .lock = lock->index,
        .name = lock->name,
        .waiter = use->thread == NONE
                      ? "(various)"
                      : stats_keep(stats, g_strdup(trace_thread(trace, use->thread)->name)),
        .holder = use->other == NONE
                      ? NULL
                      : stats_keep(stats, g_strdup(trace_thread(trace, use->other)->name)),
        .state = state,
        .count = use->count,
        .wait = use->time,
        .longest = use->longest};
    g_array_append_val(stats->blocks, row);
}

static int compare_locks(const void *left, const void *right)
{
    const struct lock_row *a = left;
    const struct lock_row *b = right;
    return a->wait != b->wait ? falling(a->wait, b->wait) : falling(a->hold, b->hold);
}

static int compare_blocks(const void *left, const void *right)
{
    return falling(((const struct block_row *)left)->wait, ((const struct block_row *)right)->wait);
}

/* The last of a deadlock first, as each is put at the front. */
static int compare_waiters(const void *left, const void *right)
{
    const struct waiter *a = left;
    const struct waiter *b = right;
    return !a->cycle != !b->cycle ? falling(!a->cycle, !b->cycle)
           : a->first != b->first ? falling(a->first, b->first)
                                  : falling(a->cycle, b->cycle);
}

/* A wait counts towards its lock's sums when it ends. Until then it is a row of its own. */
void lock_stats_add(struct stats *stats, const struct trace *trace, const struct interned *uses)
{
    g_autofree uint32_t *rows = g_new0(uint32_t, trace->locks.all.items->len + 1);
    EACH_ITEM(uses->items, struct use, use) {
        if (use->kind < USE_HOLD)
            continue;
        struct lock_row *row = find_row(stats, trace, rows, use->subject);
        if (use->kind == USE_HOLD) {
            row->count += use->count;
            row->hold += use->time;
            row->hold_longest = fmax(row->hold_longest, use->longest);
        } else {
            row->contended += use->count;
            row->wait += use->time;
            row->wait_longest = fmax(row->wait_longest, use->longest);
            add_block(stats, trace, row, use, "ended");
        }
    }
    g_array_sort(stats->blocks, compare_blocks);
    g_autoptr(GArray) waiters = g_array_copy(trace->locks.waiters);
    g_array_sort(waiters, compare_waiters);
    EACH_ITEM(waiters, struct waiter, waiter) {
        struct use use = {.thread = waiter->thread,
                          .other = waiter->holder,
                          .count = 1,
                          .time = (double)waiter->time,
                          .longest = (double)waiter->time};
        add_block(stats, trace, find_row(stats, trace, rows, waiter->lock), &use,
                  waiter->cycle ? "deadlock" : "waiting");
        struct block_row row =
            g_array_index(stats->blocks, struct block_row, stats->blocks->len - 1);
        g_array_prepend_val(g_array_set_size(stats->blocks, stats->blocks->len - 1), row);
    }
    EACH_ITEM(stats->locks, struct lock_row, row) {
        row->contended_share = row->count ? fmin(row->contended / row->count, 1) : NAN;
        row->hold_mean = row->count ? row->hold / row->count : NAN;
    }
    g_array_sort(stats->locks, compare_locks);
}
