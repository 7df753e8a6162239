#include "trace/period.h"

#include <math.h>

#include "transport/clock.h"

#define LEAST_REPEATS 3
#define CONVINCING 8 /* repeats, for a long period that one symbol alone has */
#define COVERAGE 0.75
#define SHORTEST_STEP (200 * MICROSECOND)

struct symbol {
    const struct beat *first;
    const struct beat *last;
    uint32_t count;
    uint32_t gap; /* the most common distance, by majority vote */
    uint32_t lead;
    uint32_t covered; /* beats that lie in gaps of about that distance */
    uint32_t regular; /* how many such gaps there are */
    double merit;
};

static bool near(uint32_t a, uint32_t b)
{
    return MAX(a, b) - MIN(a, b) <= MAX(a, b) / 16;
}

static int compare_beats(const void *left, const void *right)
{
    const struct beat *a = left;
    const struct beat *b = right;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time)
                              : (a->merit < b->merit) - (a->merit > b->merit);
}

static void vote(struct symbol *symbol, const struct beat *beat)
{
    uint32_t gap = symbol->count ? (uint32_t)(beat - symbol->last) : 0;
    if (!symbol->count++)
        symbol->first = beat;
    else if (!symbol->lead || near(gap, symbol->gap))
        symbol->gap = symbol->lead++ ? symbol->gap : gap;
    else
        symbol->lead--;
    symbol->last = beat;
    symbol->merit += beat->merit;
}

/* Returns the symbols that keep time, in order of first coming. */
static GArray *find_regular(const struct beat *from, const struct beat *end)
{
    GArray *symbols = g_array_new(false, true, sizeof(struct symbol));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    g_autofree uint32_t *place_of = g_new(uint32_t, end - from);
    for (const struct beat *beat = from; beat < end; beat++) {
        uint32_t place =
            GPOINTER_TO_UINT(g_hash_table_lookup(places, GUINT_TO_POINTER(beat->symbol)));
        if (!place) {
            place = g_array_set_size(symbols, symbols->len + 1)->len;
            g_hash_table_insert(places, GUINT_TO_POINTER(beat->symbol), GUINT_TO_POINTER(place));
        }
        vote(&g_array_index(symbols, struct symbol, place_of[beat - from] = place - 1), beat);
    }
    for (const struct beat *beat = from; beat < end; beat++) {
        struct symbol *symbol = &g_array_index(symbols, struct symbol, place_of[beat - from]);
        if (beat != symbol->first && near((uint32_t)(beat - symbol->last), symbol->gap)) {
            symbol->covered += (uint32_t)(beat - symbol->last);
            symbol->regular++;
        }
        symbol->last = beat;
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < symbols->len; i++) {
        struct symbol symbol = g_array_index(symbols, struct symbol, i);
        if (symbol.regular >= LEAST_REPEATS &&
            symbol.covered + symbol.gap >= COVERAGE * (double)(end - from))
            g_array_index(symbols, struct symbol, kept++) = symbol;
    }
    return g_array_set_size(symbols, kept);
}

static int compare_gaps(const void *left, const void *right)
{
    uint32_t a = ((const struct symbol *)left)->gap;
    uint32_t b = ((const struct symbol *)right)->gap;
    return (a < b) - (a > b);
}

/* How many from the first of these on share its period. */
static uint32_t party(const GArray *symbols, uint32_t first)
{
    uint32_t end = first;
    while (end < symbols->len && near(g_array_index(symbols, struct symbol, end).gap,
                                      g_array_index(symbols, struct symbol, first).gap))
        end++;
    return end - first;
}

/* Of equals, the one that came first in the whole sequence. */
static const struct symbol *best_start(const struct symbol *symbols, uint32_t count,
                                       const GArray *beats)
{
    double most = -INFINITY;
    for (uint32_t i = 0; i < count; i++)
        most = fmax(most, symbols[i].merit / symbols[i].count);
    g_autoptr(GHashTable) best = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < count; i++)
        if (symbols[i].merit / symbols[i].count >= most)
            g_hash_table_insert(best, GUINT_TO_POINTER(symbols[i].first->symbol),
                                (void *)&symbols[i]);
    const struct symbol *found = NULL;
    for (uint32_t i = 0; !found && i < beats->len; i++)
        found = g_hash_table_lookup(best,
                                    GUINT_TO_POINTER(g_array_index(beats, struct beat, i).symbol));
    return found ? found : symbols;
}

struct period period_find(GArray *beats, bool cautious)
{
    if (beats->len <= LEAST_REPEATS)
        return (struct period){0};
    g_array_sort(beats, compare_beats);
    const struct beat *from = &g_array_index(beats, struct beat, beats->len / 4);
    g_autoptr(GArray) symbols = find_regular(from, &g_array_index(beats, struct beat, beats->len));
    g_array_sort(symbols, compare_gaps);
    uint32_t largest = 0;
    for (uint32_t first = 0; first < symbols->len; first += party(symbols, first))
        largest = MAX(largest, party(symbols, first));
    for (uint32_t first = 0; first < symbols->len; first += party(symbols, first)) {
        if (party(symbols, first) < MAX(largest / 4, MIN(largest, 3)))
            continue;
        const struct symbol *start =
            best_start(&g_array_index(symbols, struct symbol, first), party(symbols, first), beats);
        int64_t length = (start->last->time - start->first->time) / (start->count - 1);
        bool chance = cautious && party(symbols, first) == 1 && start->gap > CONVINCING &&
                      start->regular < CONVINCING;
        if (length >= SHORTEST_STEP && !chance)
            return (struct period){start->first->symbol, start->first->name, start->gap,
                                   start->count,         from->time,         length};
    }
    return (struct period){0};
}
