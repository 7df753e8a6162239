/* Finds what zones cost on this machine by running the real hot path on a private track. */
#include "libclient/publisher/costs.h"

#include <stdlib.h>

#include "libclient/ring.h"

#define ROUNDS 5
#define TIMED_CALLS 200
#define SAMPLED_RATE 32

struct bench {
    struct track track;
    struct zt_slot slots[SITE_OTHER + 1];
    struct zt_block block;
};

struct trial {
    double call;   /* nanoseconds a call */
    double length; /* mean ticks between a begin and its end */
};

static struct trial try_once(struct bench *bench, struct zt_slot slot, int calls)
{
    struct zt_site site = {.id = SITE_OTHER};
    bench->slots[SITE_OTHER] = slot;
    bench->block.used = 0;
    int64_t start = clock_now();
    for (int i = 0; i < calls; i++)
        zt_end(zt_begin(&site, ""));
    struct trial trial = {.call = (double)(clock_now() - start) / calls};

    const uint64_t *word = bench->block.words;
    const uint64_t *end = word + bench->block.used;
    int timed = 0;
    for (; word < end; word++, timed++) {
        uint64_t begin = *word >> 16;
        word += (*word & 0xffff) == TAG_WEIGHTED ? 2 : 1;
        trial.length += (double)((*word >> 16) - begin);
    }
    trial.length /= timed ? timed : 1;
    return trial;
}

/* The fastest round is the one that was least disturbed. */
static struct trial try_rounds(struct bench *bench, struct zt_slot slot, int calls)
{
    struct trial best = try_once(bench, slot, calls);
    for (int round = 1; round < ROUNDS; round++) {
        struct trial trial = try_once(bench, slot, calls);
        best = trial.call < best.call ? trial : best;
    }
    return best;
}

double costs_measure(struct costs *costs, bool counter)
{
    struct bench *bench = aligned_alloc(_Alignof(struct bench), sizeof *bench);
    if (!bench)
        return 0;
    bench->track = (struct track){.labelled = true, .counter = counter, .random = folder_new_id()};
    bench->track.hot = (struct zt_track){.site_limit = SITE_OTHER + 1,
                                         .watched = true,
                                         .word_limit = RING_WORD_LIMIT,
                                         .inline_depth = counter ? 0 : DEPTH_LIMIT,
                                         .slots = bench->slots,
                                         .block = &bench->block};
    struct zt_track *own = zt_current;
    zt_current = &bench->track.hot;
    const int calls = TIMED_CALLS * SAMPLED_RATE;
    costs->counted = try_rounds(bench, (struct zt_slot){.next = UINT64_MAX}, calls).call;
    costs->timed = try_rounds(bench, (struct zt_slot){.rate = 1}, TIMED_CALLS).call;
    struct trial sampled =
        try_rounds(bench, (struct zt_slot){.rate = SAMPLED_RATE, .skipped = UINT32_MAX}, calls);
    zt_current = own;
    free(bench);

    double extra = (sampled.call - costs->counted) * SAMPLED_RATE;
    costs->sampled = extra > costs->timed ? extra : costs->timed;
    return sampled.length;
}
