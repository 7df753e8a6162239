#include "trace/comparison.h"

#include <math.h>

/* Standard deviations, on each side. */
#define CONFIDENCE 2.0

/* Calls of one run share its luck, so more of them than this are no more evidence. */
#define MEDIAN_EVIDENCE 100.0
#define TAIL_EVIDENCE 1000.0

/* Nanoseconds that clocks' steps alone can account for. */
#define CLOCK_SLACK 20

/* A busy machine alone stretches tails by a lot. */
#define TAIL_TOLERANCE 0.5

/* The low or the high end of a quantile's interval, by ranks. NAN if there are too few calls. */
static double bound(const struct row *row, double share, double evidence, int side)
{
    double calls = fmin((double)row->figures->sums.ended, evidence);
    double rank = share + side * CONFIDENCE * sqrt(share * (1 - share) / calls);
    return rank >= 0 && rank <= 1 ? histogram_quantile(&row->figures->lengths, rank) : NAN;
}

static bool exceeds(double larger, double smaller, double tolerance)
{
    return larger > smaller * (1 + tolerance) && larger > smaller + CLOCK_SLACK;
}

static bool surely_slower(const struct row *slow, const struct row *quick, double share,
                          double evidence, double tolerance)
{
    return exceeds(bound(slow, share, evidence, -1), bound(quick, share, evidence, 1), tolerance);
}

static enum outcome judge(const struct row *base, const struct row *fresh, double tolerance)
{
    if (!base || !fresh)
        return base ? OUTCOME_REMOVED : OUTCOME_ADDED;
    if (surely_slower(fresh, base, 0.5, MEDIAN_EVIDENCE, tolerance))
        return OUTCOME_SLOWER;
    if (surely_slower(fresh, base, 0.99, TAIL_EVIDENCE, tolerance + TAIL_TOLERANCE))
        return OUTCOME_SLOWER_TAIL;
    if (surely_slower(base, fresh, 0.5, MEDIAN_EVIDENCE, tolerance))
        return OUTCOME_FASTER;
    return exceeds(fresh->median, base->median, tolerance) ||
                   exceeds(base->median, fresh->median, tolerance) ||
                   isnan(base->median + fresh->median)
               ? OUTCOME_UNSURE
               : OUTCOME_SAME;
}

static const char *kind_of(const struct row *row)
{
    return row->name->is.kind == SITE_FRAME ? "frame" : row->kind;
}

static char *key_of(const struct row *row)
{
    return g_strconcat(kind_of(row), " ", row->text, NULL);
}

static double change(const double both[2])
{
    return both[0] > 0 ? both[1] / both[0] - 1 : NAN;
}

static void add(GArray *all, const struct row *base, const struct row *fresh, double tolerance)
{
    static const char *const verdicts[] = {
        [OUTCOME_SLOWER] = "slower",   [OUTCOME_SLOWER_TAIL] = "slower tail",
        [OUTCOME_FASTER] = "faster",   [OUTCOME_ADDED] = "added",
        [OUTCOME_REMOVED] = "removed", [OUTCOME_UNSURE] = "unsure",
        [OUTCOME_SAME] = "same"};
    const struct row *either = base ? base : fresh;
    struct comparison both = {.text = either->text,
                              .name = either->name,
                              .kind = kind_of(either),
                              .outcome = judge(base, fresh, tolerance)};
    both.verdict = verdicts[both.outcome];
    for (int side = 0; side < 2; side++) {
        const struct row *row = side ? fresh : base;
        both.count[side] = row ? row->count : 0;
        both.total[side] = row ? row->total : 0;
        both.median[side] = row ? row->median : NAN;
        both.p99[side] = row ? row->p99 : NAN;
        both.estimated |= row && row->estimated;
    }
    both.median_change = change(both.median);
    both.p99_change = change(both.p99);
    g_array_append_val(all, both);
}

static void pair(GArray *all, GArray *base, GArray *fresh, double tolerance)
{
    g_autoptr(GHashTable) unpaired = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH_ITEM(base, struct row, row)
        g_hash_table_insert(unpaired, key_of(row), row);
    EACH_ITEM(fresh, struct row, row) {
        g_autofree char *key = key_of(row);
        add(all, g_hash_table_lookup(unpaired, key), row, tolerance);
        g_hash_table_remove(unpaired, key);
    }
    EACH_ITEM(base, struct row, row) {
        g_autofree char *key = key_of(row);
        if (g_hash_table_contains(unpaired, key))
            add(all, row, NULL, tolerance);
    }
}

static double stake(const struct comparison *both)
{
    return fmax(fmax(both->total[0], both->total[1]), 0);
}

static int compare(const void *left, const void *right)
{
    const struct comparison *a = left;
    const struct comparison *b = right;
    return a->outcome != b->outcome ? (int)a->outcome - (int)b->outcome
                                    : falling(stake(a), stake(b));
}

GArray *comparison_new(const struct stats *base, const struct stats *fresh, double tolerance)
{
    GArray *all = g_array_new(false, false, sizeof(struct comparison));
    pair(all, base->zones, fresh->zones, tolerance);
    pair(all, base->frames, fresh->frames, tolerance);
    g_array_sort(all, compare);
    return all;
}
