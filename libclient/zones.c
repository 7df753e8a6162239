/*
 * The out-of-line half of beginning a zone: first use, limits, and sampling.
 *
 * Each call of a sampled site is timed with a chance of 1 in N, whatever became of the others, and
 * then carries weight N. So sums are unbiased whatever the period of the work.
 */
#include "libclient/zones.h"

#include <math.h>

#include "libclient/mapping.h"
#include "libclient/ring.h"
#include "libclient/sites.h"
#include "libclient/track.h"

/* Under zones=N, the rate grows to N as calls add up, so that a rare zone is still well measured.
 */
#define RAMP 8

static const zt_zone none = {UINT32_MAX};

zt_zone zones_begin(uint32_t id)
{
    struct track *track = track_get_or_count_loss();
    if (!track)
        return none;
    id = track_reach(track, id);
    if (track->hot.depth < DEPTH_LIMIT)
        return zt_push(&track->hot, id, track->hot.depth);
    if (ZT_LOAD_(track->hot.watched))
        track_count(track, SITE_OTHER);
    if (!*mapping.header->card.notice)
        mapping_notice("a thread has 256 zones open, by recursion or for want of ends: deeper "
                       "calls are counted under (other)");
    return none;
}

static zt_zone begin(struct zt_site *site, const char *name, bool constant)
{
    return track_get_or_count_loss() ? zones_begin(sites_resolve(SITE_ZONE, site, name, constant))
                                     : none;
}

zt_zone zt_begin_slow(struct zt_site *site, const char *name)
{
    return begin(site, name, true);
}

zt_zone zt_begin_named(struct zt_site *site, const char *name)
{
    return begin(site, name, false);
}

/* xorshift64: from 1 to 2^32. */
static uint64_t random_number(struct track *track)
{
    track->random ^= track->random << 13;
    track->random ^= track->random >> 7;
    track->random ^= track->random << 17;
    return (track->random >> 32) + 1;
}

/* ln(a / b) for a ratio from 1 to 2, to five digits. The client does without libm. */
static float log_ratio(float a, float b)
{
    float z = (a - b) / (a + b);
    return 2 * z * (1 + z * z * (1.F / 3 + z * z * (1.F / 5 + z * z / 7)));
}

/* Draws how many calls to skip before the next timed one, from the geometric distribution. */
static uint32_t next_gap(struct track *track, struct zt_slot *slot)
{
    uint64_t ramp = 2 + slot->skipped / RAMP;
    slot->weight = slot->applied < ramp ? slot->applied : (uint32_t)ramp;
    uint64_t number = random_number(track);
    int bits = 63 - __builtin_clzll(number);
    float exponential =
        (float)(32 - bits) * (float)M_LN2 - log_ratio((float)number, (float)(UINT64_C(1) << bits));
    return (uint32_t)(exponential / log_ratio((float)slot->weight, (float)slot->weight - 1));
}

/* Decides on a call that the slot did not skip. Returns its weight, or 0 to skip it after all. */
static uint32_t draw(struct track *track, struct zt_slot *slot)
{
    uint32_t rate = ZT_LOAD_(slot->rate);
    if (!rate) {
        uint32_t zones = mapping.header->setting[SETTING_ZONES];
        ZT_STORE_(slot->rate, zones <= ZONES_SPARSEST ? zones : 1);
        return 1;
    }
    if (rate == 1)
        return 1;
    /* The publisher clears `next` when it changes the rate. The draws start again with this call.
     */
    if (rate != slot->applied || !ZT_LOAD_(slot->next)) {
        ZT_STORE_(slot->applied, rate);
        uint32_t gap = next_gap(track, slot);
        if (gap) {
            ZT_STORE_(slot->next, slot->skipped + gap);
            return 0;
        }
    }
    uint32_t weight = slot->weight;
    ZT_STORE_(slot->next, slot->skipped ? slot->skipped + next_gap(track, slot) : 0);
    return weight;
}

/* Tells the ring of the open zones up to a depth, with weight 0: their time counts from now, and
 * they are no new calls. The room must have been claimed. */
static inline void reveal(struct track *track, uint32_t depth)
{
    struct zt_track *hot = &track->hot;
    for (; hot->known < depth; hot->known++) {
        hot->block->words[hot->block->used + 1] = hot->stack[hot->known];
        ring_commit(track, 2, TAG_WEIGHTED);
    }
}

void zones_resume(struct track *track, uint32_t id, bool timed)
{
    struct zt_track *hot = &track->hot;
    ZT_STORE_(hot->stack[hot->depth], (uint16_t)id);
    ZT_STORE_(hot->depth, hot->depth + 1);
    if (timed && ring_claim(track, 2 * (size_t)(hot->depth - hot->known), RANK_TIMING))
        reveal(track, hot->depth);
}

void zt_begin_timing(uint32_t id)
{
    struct track *track = (struct track *)zt_current;
    struct zt_track *hot = &track->hot;
    uint32_t weight = draw(track, &hot->slots[id]);
    if (!weight || !ring_claim(track, 2 * (size_t)(hot->depth - hot->known), RANK_TIMING)) {
        track_count(track, id);
        return;
    }
    reveal(track, hot->depth - 1); /* so that this one's caller is known */
    hot->block->words[hot->block->used + 1] = (uint64_t)weight << 16 | id;
    hot->known++;
    if (weight == 1 || !track->counter) {
        ring_commit(track, 2, TAG_WEIGHTED);
        return;
    }
    /* An error in a sample is multiplied by its weight, so both its ends are fenced. */
    track->outer_inline_depth[hot->depth - 1] = (uint8_t)hot->inline_depth;
    hot->inline_depth = hot->depth;
    ticks_fence();
    ring_commit(track, 2, TAG_WEIGHTED);
    ticks_fence();
}

void zt_end_slow(uint32_t depth)
{
    struct track *track = (struct track *)zt_current;
    ticks_fence();
    ring_commit(track, 1, ZT_TAG_END_ + depth);
    track->hot.known = depth;
    while (track->counter && track->hot.inline_depth > depth)
        track->hot.inline_depth = track->outer_inline_depth[track->hot.inline_depth - 1];
}
