#include "trace/histogram.h"

#include <math.h>
#include <string.h>

#define BUCKETS ((65U - HISTOGRAM_BITS) << HISTOGRAM_BITS)

void histogram_widen(struct histogram *histogram, uint32_t bucket)
{
    uint32_t margin = histogram->size / 4;
    uint32_t first = histogram->size ? histogram->first : bucket;
    uint32_t end = first + histogram->size;
    if (bucket < first)
        first = bucket - MIN(bucket, margin);
    else if (bucket >= end)
        end = MIN(bucket + 1 + margin, BUCKETS);
    else
        return;
    uint64_t *counts = g_new0(uint64_t, end - first);
    if (histogram->size)
        memcpy(counts + (histogram->first - first), histogram->counts,
               histogram->size * sizeof *counts);
    g_free(histogram->counts);
    *histogram = (struct histogram){.counts = counts, .first = first, .size = end - first};
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
    for (uint32_t i = 0; i < from->size; i++) {
        if (!from->counts[i])
            continue;
        uint32_t bucket = from->first + i;
        if (bucket - into->first >= into->size)
            histogram_widen(into, bucket);
        into->counts[bucket - into->first] += from->counts[i];
    }
}

void histogram_clear(struct histogram *histogram)
{
    g_free(histogram->counts);
    *histogram = (struct histogram){0};
}

void histogram_archive(struct archive *archive, struct histogram *histogram)
{
    ARCHIVE(archive, histogram->first);
    histogram->size = archive_count(archive, histogram->size, sizeof *histogram->counts);
    if (!archive_require(archive, (uint64_t)histogram->first + histogram->size <= BUCKETS))
        histogram->size = 0;
    if (archive_loading(archive))
        histogram->counts = g_new(uint64_t, histogram->size);
    archive_bytes(archive, histogram->counts, histogram->size * sizeof *histogram->counts);
}

static double bucket_middle(uint32_t bucket)
{
    int shift = MAX((int)(bucket >> HISTOGRAM_BITS) - 1, 0);
    return ldexp(bucket - ((uint32_t)shift << HISTOGRAM_BITS) + 0.5, shift) - 0.5;
}

double histogram_quantile(const struct histogram *histogram, double share)
{
    double total = 0;
    for (uint32_t i = 0; i < histogram->size; i++)
        total += (double)histogram->counts[i];
    double below = 0;
    for (uint32_t i = 0; i < histogram->size; i++) {
        below += (double)histogram->counts[i];
        if (below > 0 && below >= share * total)
            return bucket_middle(histogram->first + i);
    }
    return NAN;
}

void histogram_rebin(const struct histogram *histogram, double low, double high, double *bins,
                     int count)
{
    memset(bins, 0, (size_t)count * sizeof *bins);
    for (uint32_t i = 0; i < histogram->size; i++) {
        double place = log(fmax(bucket_middle(histogram->first + i), low) / low) / log(high / low);
        bins[(int)fmin(place * count, count - 1)] += (double)histogram->counts[i];
    }
}
