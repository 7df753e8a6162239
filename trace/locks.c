#include "trace/locks.h"

#include <inttypes.h>

#include "trace/tables.h"
#include "trace/walk.h"

#define WAITER_LIMIT 4096

/* A cycle that has lasted this long will not end by a timeout or by luck. */
#define DEADLOCK_TIME (500 * MILLISECOND)

void locks_init(struct locks *locks)
{
    *locks = (struct locks){INTERNED(struct lock, taken),
                            g_array_new(false, false, sizeof(struct waiter))};
}

void locks_clear(struct locks *locks)
{
    interned_clear(&locks->all);
    g_array_unref(locks->waiters);
}

void locks_archive(struct archive *archive, struct locks *locks, struct sizes *sizes)
{
    interned_archive(archive, &locks->all);
    archive_array(archive, locks->waiters);
    sizes->locks = locks->all.items->len;
    EACH_ITEM(locks->all.items, struct lock, lock)
        archive_require(archive, lock->process < sizes->processes &&
                                     index_or_none(lock->name, sizes->names) &&
                                     index_or_none(lock->variable, sizes->spots) &&
                                     index_or_none(lock->taken, sizes->spots));
    EACH_ITEM(locks->waiters, struct waiter, waiter)
        archive_require(archive, waiter->lock < sizes->locks && waiter->thread < sizes->threads &&
                                     index_or_none(waiter->holder, sizes->threads));
}

static uint32_t find_lock(const struct walk *walk, const uint64_t *field)
{
    struct trace *trace = walk->trace;
    uint32_t taken = field[LOCK_TAKEN] ? stacks_spot(trace, walk->source, field[LOCK_TAKEN]) : NONE;
    struct lock lock = {.address = field[LOCK_ADDRESS],
                        .process = walk->source->is.process,
                        .name = field[LOCK_SITE] ? walk_site(walk, field[LOCK_SITE])->name : NONE,
                        .variable = field[LOCK_VARIABLE]
                                        ? stacks_spot(trace, walk->source, field[LOCK_VARIABLE])
                                        : NONE,
                        .shared_taker = field[LOCK_ADDRESS] ? NONE : taken,
                        .taken = taken};
    uint32_t index = tables_intern(trace, &trace->locks.all, &lock);
    return index != NONE
               ? index
               : interned_add(&trace->locks.all,
                              &(struct lock){0, lock.process, NAME_OTHER, NONE, NONE, NONE, 0});
}

static struct waiter *find_waiter(const struct locks *locks, uint32_t thread)
{
    EACH_ITEM(locks->waiters, struct waiter, waiter)
        if (waiter->thread == thread)
            return waiter;
    return NULL;
}

bool locks_add_record(const struct walk *walk, const struct record *record)
{
    if (record->kind != RECORD_LOCK && record->kind != RECORD_WAITER)
        return false;
    struct trace *trace = walk->trace;
    const uint64_t *field = record->field;
    g_autofree char *waiter_name = record_part(record, 0);
    g_autofree char *holder_name = record_part(record, 1);
    uint32_t lock = find_lock(walk, field);
    uint32_t thread =
        threads_find(trace, walk->source->is.process, field[LOCK_WAITER], waiter_name);
    uint32_t holder =
        threads_find(trace, walk->source->is.process, field[LOCK_HOLDER], holder_name);
    trace_process(trace, walk->source->is.process)->is.recorded = true;
    if (record->kind == RECORD_LOCK) {
        uses_add(&trace->current->uses,
                 (struct use){thread == NONE ? USE_HOLD : USE_WAIT, thread, lock, holder,
                              (double)field[LOCK_COUNT], (double)field[LOCK_TIME],
                              (double)field[LOCK_LONGEST]});
        return true;
    }
    struct waiter *known = find_waiter(&trace->locks, thread);
    struct waiter waiter = {walk->source->is.id,
                            (int64_t)MIN(field[LOCK_TIME], TIME_LIMIT),
                            lock,
                            thread,
                            holder,
                            true,
                            0,
                            NONE};
    if (known && known->time <= waiter.time && known->holder == holder) {
        known->time = waiter.time;
        known->fresh = true;
    } else if (known) {
        *known = waiter;
    } else if (thread != NONE && trace->locks.waiters->len < WAITER_LIMIT) {
        g_array_append_val(trace->locks.waiters, waiter);
    }
    return true;
}

static const char *spot_function(const struct trace *trace, uint32_t spot)
{
    if (spot == NONE)
        return NULL;
    const struct spot *found = stacks_spot_at(&trace->stacks, spot);
    uint32_t function =
        stacks_line_at(&trace->stacks, found->first_line + found->line_count - 1)->function;
    return stacks_is_mark(trace, function) ? NULL : trace_name(trace, function)->text;
}

char *locks_name(const struct trace *trace, uint32_t index)
{
    const struct lock *lock = &g_array_index(trace->locks.all.items, struct lock, index);
    const char *known = lock->name != NONE ? trace_name(trace, lock->name)->text
                                           : spot_function(trace, lock->variable);
    if (known)
        return g_strdup(known);
    g_autofree char *address =
        lock->address ? g_strdup_printf("0x%" PRIx64, lock->address) : g_strdup("(several)");
    const char *taker = spot_function(trace, lock->taken);
    return taker ? g_strconcat(address, " in ", taker, NULL) : g_steal_pointer(&address);
}

static const struct waiter *blocker(const struct locks *locks, const struct waiter *waiter)
{
    const struct waiter *next = find_waiter(locks, waiter->holder);
    return next && next->time >= DEADLOCK_TIME ? next : NULL;
}

static void log_cycle(struct trace *trace, struct waiter *first, const struct process *process,
                      int64_t time)
{
    g_autoptr(GString) text = g_string_new("deadlock");
    uint32_t place = 0;
    for (struct waiter *each = first; !place || each != first;
         each = find_waiter(&trace->locks, each->holder)) {
        g_autofree char *lock = locks_name(trace, each->lock);
        g_string_append_printf(text, "%s %s waits for %s, which %s holds", place ? ";" : ":",
                               trace_thread(trace, each->thread)->name, lock,
                               trace_thread(trace, each->holder)->name);
        each->cycle = ++place;
        each->first = first->thread;
    }
    trace_alert(trace, process, time, text->str);
}

void locks_advance(const struct walk *walk, int64_t time)
{
    struct locks *locks = &walk->trace->locks;
    for (uint32_t i = locks->waiters->len; i--;) {
        struct waiter *waiter = &g_array_index(locks->waiters, struct waiter, i);
        if (waiter->source == walk->source->is.id && !waiter->fresh--)
            g_array_remove_index(locks->waiters, i);
    }
    EACH_ITEM(locks->waiters, struct waiter, waiter) {
        const struct waiter *next =
            waiter->source == walk->source->is.id ? blocker(locks, waiter) : NULL;
        for (uint32_t steps = 0; next && next != waiter && steps < 64; steps++)
            next = blocker(locks, next);
        if (next == waiter && !waiter->cycle)
            log_cycle(walk->trace, waiter, trace_process(walk->trace, walk->source->is.process),
                      time);
        else if (next != waiter && waiter->source == walk->source->is.id)
            waiter->cycle = 0;
    }
}
