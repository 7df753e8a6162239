#include "libclient/publisher/governor.h"

#define WINDOW (100 * MILLISECOND)

#define FAIR_SHARE_ROUNDS 8

/* The slots that both the thread and the reader have, and how many they are. */
static struct zt_slot *find_slots(struct feed *feed, struct reader *reader, uint32_t *count)
{
    struct track *track = reader_track(feed, reader);
    /* The limit first: see track_reach(). */
    *count = __atomic_load_n(&track->hot.site_limit, __ATOMIC_ACQUIRE);
    *count = *count < SITE_LIMIT ? *count : SITE_LIMIT;
    struct zt_slot *slots =
        feed_at(feed, (uintptr_t)__atomic_load_n(&track->hot.slots, __ATOMIC_ACQUIRE),
                *count * sizeof *slots);
    if (!slots || !reader_reach(feed, reader, *count - 1))
        *count = 0;
    return slots;
}

static uint64_t take_increase(uint64_t *seen, uint64_t value)
{
    uint64_t increase = value > *seen ? value - *seen : 0;
    *seen += increase;
    return increase;
}

void governor_count(struct feed *feed, struct reader *reader)
{
    const struct costs *costs = &feed->timebase->costs;
    uint32_t count;
    const struct zt_slot *slots = find_slots(feed, reader, &count);
    double timing = (double)reader->stamps * costs->timed / 2;
    double counting = 0;
    for (uint32_t site = 0; site < reader->sites; site++) {
        struct usage *usage = &reader->usage[site];
        uint64_t skipped =
            site < count ? take_increase(&usage->skipped, ZT_LOAD_(slots[site].skipped)) : 0;
        if (!skipped && !usage->written)
            continue;
        feed->totals[site].calls += skipped + usage->written;
        usage->calls += (float)(skipped + usage->written);
        counting += (double)skipped * costs->counted;
        if (skipped)
            timing += usage->written * (costs->sampled - costs->timed);
        usage->written = 0;
    }
    const struct track *track = reader_track(feed, reader);
    feed->status[STATUS_LOST] += take_increase(&reader->lost, track->lost);
    reader->cost += timing + counting + (double)take_increase(&reader->stolen, track->stolen);
    reader->window_cost += timing;
    reader->stamps = 0;
}

/* A window ends early if it has already spent its whole budget. */
static void measure_rates(struct reader *reader, int64_t now, double budget)
{
    int64_t elapsed = now - reader->window_start;
    if (elapsed <= 0 || (elapsed < WINDOW && reader->window_cost < budget * WINDOW))
        return;
    for (struct usage *usage = reader->usage; usage < reader->usage + reader->sites; usage++) {
        usage->rate = usage->calls * (float)SECOND / (float)elapsed;
        usage->calls = 0;
    }
    reader->window_start = now;
    reader->window_cost = 0;
}

/* The most nanoseconds a second that one site may spend. Quiet sites are timed in full, and the
 * hot ones share what is left equally. */
static double fair_share(const struct reader *reader, double cost, double allowed)
{
    double share = 0;
    for (int round = 0; round < FAIR_SHARE_ROUNDS; round++) {
        double left = allowed;
        uint32_t hot = 0;
        for (uint32_t site = 0; site < reader->sites; site++) {
            double wanted = reader->usage[site].rate * cost;
            hot += wanted > share;
            left -= wanted > share ? 0 : wanted;
        }
        if (!hot || left / hot <= share)
            break;
        share = left / hot;
    }
    return share;
}

static uint32_t rate_within(double share, double calls, const struct costs *costs)
{
    if (calls * costs->timed <= share)
        return 1;
    uint32_t rate = 2;
    while (rate < ZONES_SPARSEST && calls * costs->sampled > share * rate)
        rate *= 2;
    return rate;
}

void governor_steer(struct feed *feed, struct reader *reader)
{
    const struct costs *costs = &feed->timebase->costs;
    uint32_t zones = feed->header->setting[SETTING_ZONES];
    double budget = feed->header->setting[SETTING_BUDGET] / 1e6;
    measure_rates(reader, feed->timebase->now.time, budget);
    double share = zones == ZONES_AUTO ? fair_share(reader, costs->timed, budget * SECOND) : 0;

    uint32_t count;
    struct zt_slot *slots = find_slots(feed, reader, &count);
    uint64_t sampled = 0;
    for (uint32_t site = 0; site < count; site++) {
        struct zt_slot *slot = &slots[site];
        uint32_t before = ZT_LOAD_(slot->rate);
        if (!before)
            continue;
        uint32_t rate = zones == ZONES_AUTO ? rate_within(share, reader->usage[site].rate, costs)
                        : zones <= ZONES_SPARSEST ? zones
                                                  : 1;
        if (rate != before)
            ZT_STORE_(slot->rate, rate);
        /* Checked every time, because the thread may have been writing `next` just then. */
        if (ZT_LOAD_(slot->next) && (rate == 1 || rate != ZT_LOAD_(slot->applied)))
            ZT_STORE_(slot->next, 0);
        sampled += rate > 1;
        if (rate > feed->status[STATUS_SPARSEST])
            feed->status[STATUS_SPARSEST] = rate;
    }
    if (sampled > feed->status[STATUS_SAMPLED_SITES])
        feed->status[STATUS_SAMPLED_SITES] = sampled;
}
