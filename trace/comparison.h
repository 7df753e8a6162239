/*
 * Two runs' zones, kernels and frames, side by side. A quantile counts as changed only by as much
 * as its confidence intervals in the two runs lie apart.
 */
#ifndef TRACE_COMPARISON_H
#define TRACE_COMPARISON_H

#include "trace/stats.h"

/* From the most to the least worrying. */
enum outcome {
    OUTCOME_SLOWER,
    OUTCOME_SLOWER_TAIL,
    OUTCOME_FASTER,
    OUTCOME_ADDED,
    OUTCOME_REMOVED,
    OUTCOME_UNSURE,
    OUTCOME_SAME
};

/* NAN is "unknown". Changes are shares of the base. */
struct comparison {
    const char *text;
    const struct name *name;
    const char *kind; /* as a row's, or "frame" */
    const char *verdict;
    enum outcome outcome;
    bool estimated;
    double count[2]; /* base, then new */
    double total[2];
    double median[2];
    double p99[2];
    double median_change;
    double p99_change;
};

/* Of struct comparison, by outcome and then by the time at stake. Changes within `tolerance` are
 * not counted. It points into both. */
GArray *comparison_new(const struct stats *base, const struct stats *fresh, double tolerance);

#endif
