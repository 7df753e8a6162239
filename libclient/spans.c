/* A span holds its own start, so any number can be open. Only its row on the timeline is shared. */
#include "libclient/records.h"
#include "libclient/sites.h"
#include "transport/clock.h"

#define ROW_WORDS (DEPTH_LIMIT / 64)
#define LAST_ROW (DEPTH_LIMIT - 1) /* is for all that find no other */

/* Names that share one of these only leave some rows empty. */
#define ROW_SETS 256

static _Atomic uint64_t rows_taken[ROW_SETS][ROW_WORDS];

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
    uint32_t id = sites_resolve(SITE_ZONE, site, name, constant);
    return (zt_span){.site = id, .row = take_row(rows_taken[id % ROW_SETS]), .start = clock_now()};
}

void zt_span_end(zt_span *span)
{
    uint32_t id = __atomic_exchange_n(&span->site, 0, __ATOMIC_RELAXED);
    if (!id || id >= SITE_LIMIT)
        return;
    uint32_t row = span->row % DEPTH_LIMIT;
    uint64_t field[RANGE_FIELDS] = {[RANGE_SITE] = id,
                                    [RANGE_LENGTH] = (uint64_t)(clock_now() - span->start),
                                    [RANGE_ROW] = row,
                                    [RANGE_SPAN] = true};
    records_write(RECORD_RANGE, field, RANGE_FIELDS, NULL, 0);
    rows_taken[id % ROW_SETS][row / 64] &= ~(UINT64_C(1) << row % 64);
}
