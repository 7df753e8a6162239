/* Durations in 64 buckets to a doubling, so a bucket's middle is within 0.8% of all it holds. */
#ifndef TRACE_HISTOGRAM_H
#define TRACE_HISTOGRAM_H

#include "trace/archive.h"

#define HISTOGRAM_BITS 6

/* Only the range of buckets in use is stored. */
struct histogram {
    uint64_t *counts;
    uint32_t first;
    uint32_t size;
};

void histogram_widen(struct histogram *histogram, uint32_t bucket);

static inline void histogram_add(struct histogram *histogram, uint64_t value, uint64_t weight)
{
    unsigned shift = 63 - HISTOGRAM_BITS - (unsigned)__builtin_clzll(value | 1U << HISTOGRAM_BITS);
    uint32_t bucket = (shift << HISTOGRAM_BITS) + (uint32_t)(value >> shift);
    if (bucket - histogram->first >= histogram->size)
        histogram_widen(histogram, bucket);
    histogram->counts[bucket - histogram->first] += weight;
}

void histogram_merge(struct histogram *into, const struct histogram *from);
void histogram_clear(struct histogram *histogram);
void histogram_archive(struct archive *archive, struct histogram *histogram);

/* The smallest value with at least that share at or below it. NAN if there are none. */
double histogram_quantile(const struct histogram *histogram, double share);

/* Sums into `count` bins whose edges go from `low` to `high` in equal ratios. */
void histogram_rebin(const struct histogram *histogram, double low, double high, double *bins,
                     int count);

#endif
