/* Finds what repeats in a sequence of symbols. trace/steps.h says how. */
#ifndef TRACE_PERIOD_H
#define TRACE_PERIOD_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct beat {
    int64_t time;
    uint32_t symbol; /* never 0 */
    uint32_t name;
    double merit; /* how well it would do as the start of a step */
};

struct period {
    uint32_t symbol; /* that begins it; 0 if nothing repeats */
    uint32_t name;
    uint32_t beats;
    uint32_t steps; /* how often the symbol came in the part that was judged */
    int64_t since;  /* the start of that part */
    int64_t length;
};

/* Sorts the beats by time, and judges the later ones, as a program's start is unlike the rest. With
 * `cautious`, there are so many symbols that one of them may keep time by chance. */
struct period period_find(GArray *beats, bool cautious);

#endif
