/*
 * A span holds its own start, so any number can be open. Only its row on the timeline is shared.
 * The viewer has one lane for each name, so rows go by the name, whichever site it comes from.
 */
#include <pthread.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "libclient/records.h"
#include "libclient/sites.h"
#include "libclient/track.h"
#include "transport/clock.h"

#define ROW_WORDS (DEPTH_LIMIT / 64)
#define LAST_ROW (DEPTH_LIMIT - 1) /* is for all that find no other */

/* Names that share one of these only leave some rows empty. */
#define ROW_SETS 1024

static _Atomic uint64_t rows_taken[ROW_SETS][ROW_WORDS];
static _Atomic bool used;

/* Changes in a forked child, where the parent's open spans count for nothing, as its zones do.
 * A span's `row` has it added. */
static uint32_t generation;

static void after_fork_in_child(void)
{
    if (!used)
        return;
    generation += DEPTH_LIMIT;
    memset(rows_taken, 0, sizeof rows_taken);
}

__attribute__((constructor(101))) static void on_load(void)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

static _Atomic uint64_t *rows_of(uint32_t id)
{
    static uint16_t sets[SITE_LIMIT]; /* counted from 1 */
    uint16_t set = ZT_LOAD_(sets[id]);
    if (!set) {
        const char *name = sites_name(id);
        set = (uint16_t)(XXH3_64bits(name, strlen(name)) % ROW_SETS + 1);
        used = true;
        ZT_STORE_(sets[id], set);
    }
    return rows_taken[set - 1];
}

static uint32_t take_row(_Atomic uint64_t *words)
{
    for (uint32_t word = 0; word < ROW_WORDS; word++) {
        for (uint64_t taken = words[word]; ~taken;) {
            uint32_t bit = (uint32_t)__builtin_ctzll(~taken);
            if (!((taken = atomic_fetch_or(&words[word], UINT64_C(1) << bit)) >> bit & 1))
                return word * 64 + bit;
        }
    }
    return LAST_ROW;
}

zt_span zt_span_begin(struct zt_site *site, const char *name, int constant)
{
    uint32_t id = sites_resolve(SITE_SPAN, site, name, constant);
    /* Before the clock is read, so that the row's last span has ended by this one's start. */
    uint32_t row = take_row(rows_of(id));
    return (zt_span){.site = id, .row = generation + row, .start = clock_now()};
}

void zt_span_end(zt_span *span)
{
    uint32_t id = __atomic_exchange_n(&span->site, 0, __ATOMIC_RELAXED);
    uint32_t row = span->row - generation;
    if (!id || id >= SITE_LIMIT || row > LAST_ROW)
        return;
    if (track_watched()) {
        uint64_t field[RANGE_FIELDS] = {[RANGE_SITE] = id,
                                        [RANGE_LENGTH] = (uint64_t)(clock_now() - span->start),
                                        [RANGE_ROW] = row};
        records_write(RECORD_RANGE, field, RANGE_FIELDS, NULL, 0);
    }
    rows_of(id)[row / 64] &= ~(UINT64_C(1) << row % 64);
}
