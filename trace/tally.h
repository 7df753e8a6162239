/* Sums over a stretch of time. Tallies add up, so any window is a merge of a few. */
#ifndef TRACE_TALLY_H
#define TRACE_TALLY_H

#include "trace/histogram.h"
#include "trace/shares.h"
#include "trace/uses.h"

#define NO_NAME UINT32_MAX

/* Callers past this many for one zone are not told apart. */
#define CALLER_LIMIT 64

enum {
    SAMPLED_CALLS = 1,
    SAMPLED_CHILDREN = 2
};

/*
 * Time in a zone, by how it came to be known. A call that is not sampled is still seen from the
 * moment that a zone inside it is timed, or once it has lasted from one of the publisher's looks to
 * the next. So only the time before that needs a sample's weight, which keeps recursion and rare
 * stalls from swamping the estimate.
 */
struct times {
    double exact;    /* of calls with weight 1 */
    double weighted; /* of sampled calls, times their weights */
    double seen;     /* whether sampled or not */
};

static inline void times_add(struct times *into, struct times from)
{
    into->exact += from.exact;
    into->weighted += from.weighted;
    into->seen += from.seen;
}

static inline double times_sum(struct times times)
{
    return times.exact + times.weighted + times.seen;
}

struct caller {
    uint32_t name;      /* NO_NAME at the top of a thread */
    struct times calls; /* counted in the same way */
    struct times time;
};

/* The latest launch of a kernel, in the units of the record's fields. */
struct shape {
    uint64_t grid;
    uint64_t block;
    uint64_t registers;
    uint64_t shared;
    uint64_t occupancy;
};

/*
 * One series. Times are nanoseconds, weighted, and credited as they pass: a zone that is open
 * across two tallies gives each its part. A call is counted where it begins, and its length goes
 * into the distribution where it ends. A plot has values in place of lengths.
 */
struct sums {
    uint64_t calls;  /* exact */
    uint64_t timed;  /* of those, how many have an event */
    uint64_t exact;  /* and how many of those stand only for themselves */
    uint64_t weight; /* how many calls the rest stand for */
    uint64_t ended;
    uint64_t sampled;   /* whose events stood for more than themselves: SAMPLED_ flags */
    struct times gross; /* of every call */
    struct times total; /* without calls made inside another of the same name */
    double children;
    double least;
    double most;
    double last;

    double gpu;         /* a zone's: of the work launched inside it. GPU work's: bytes moved */
    uint64_t gpu_flags; /* of that work */
    struct shape shape;
};

struct figures {
    struct sums sums;
    struct histogram lengths;
    GArray *callers; /* struct caller */
};

/* A GPU queue. `area` is depth integrated over time. */
struct load {
    double covered;
    double busy;
    double area;
    int64_t deepest;
    uint64_t items;
    uint64_t
        assumed; /* whether some of it rests on work that was not reported yet, or not traced */
};

/* A process. */
struct health {
    double covered;
    double stolen; /* nanoseconds of overhead */
    double fill;   /* the highest share of a ring in use */
    double lag;    /* the longest that an event waited for the publisher */
    uint64_t reports;
    uint64_t events;
    uint64_t lost;
};

struct tally {
    int64_t from;
    uint64_t missed;    /* events lost on the way to this viewer, from whichever process */
    GPtrArray *figures; /* by series; NULL where nothing happened */
    GArray *loads;      /* by queue */
    GArray *waits;      /* by queue: a histogram of the time from submission to start */
    GArray *health;     /* by process */
    struct shares shares;
    struct interned uses;
};

struct tally *tally_new(int64_t from);
void tally_free(struct tally *tally);
void tally_merge(struct tally *into, const struct tally *from);
size_t tally_bytes(const struct tally *tally);
void tally_archive(struct archive *archive, struct tally *tally, const struct sizes *sizes);

struct figures *tally_add_figures(struct tally *tally, uint32_t series);
struct load *tally_load(struct tally *tally, uint32_t queue);
struct histogram *tally_waits(struct tally *tally, uint32_t queue);
struct health *tally_health(struct tally *tally, uint32_t process);

static inline struct figures *tally_figures(struct tally *tally, uint32_t series)
{
    struct figures *figures = series < tally->figures->len ? tally->figures->pdata[series] : NULL;
    return figures ? figures : tally_add_figures(tally, series);
}

struct figures *figures_new(void);
void figures_free(struct figures *figures);
void figures_merge(struct figures *into, const struct figures *from);
struct caller *figures_add_caller(struct figures *figures, uint32_t name);

static inline struct caller *figures_caller(struct figures *figures, uint32_t name)
{
    struct caller *callers = (struct caller *)figures->callers->data;
    for (uint32_t i = 0; i < figures->callers->len; i++)
        if (callers[i].name == name)
            return &callers[i];
    return figures_add_caller(figures, name);
}

void health_merge(struct health *into, const struct health *from);

#endif
