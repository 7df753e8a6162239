/* What the timeline shows: cells for a range of time, and single calls to select. */
#ifndef TRACE_TIMELINE_H
#define TRACE_TIMELINE_H

#include "trace/history.h"

struct cell {
    uint32_t name;  /* NO_NAME if the cell is empty */
    bool single;    /* one call fills most of it */
    bool first;     /* that call begins here */
    bool untimed;   /* that call's length is not known */
    bool estimated; /* GPU work that was not traced */
    float busy;     /* from 0 to 1 */
    bool open;      /* nor is it yet, or it ends beyond the picture */
    int64_t length; /* of that call, or of the longest among many */
    double low;     /* in a plot, NAN until there is a point */
    double high;
};

struct picture {
    int64_t from;
    double cell_time;
    int width;
    bool exact; /* false where only a coarser summary is still held */
    struct sketch *sketch;
};

void picture_take(struct picture *picture, struct trace *trace, int64_t from, int64_t to,
                  int width);
void picture_free(struct picture *picture);

/* Fills `width` cells. */
void picture_row(const struct picture *picture, uint32_t lane, uint32_t depth, struct cell *cells);

/* One call, GPU item or frame, with what was attached to it. */
struct call {
    struct span span;
    uint64_t tid; /* of its thread; for a GPU item, of the one that launched it */
    uint64_t ticket;
    uint64_t wait;  /* a GPU item's time from submission to start */
    uint64_t bytes; /* that it copied or set */
    uint64_t flags;
    struct shape shape;
    uint32_t origin_depth; /* how many zones it was launched in */
    uint32_t origin;       /* the name of the innermost */
    char notes[256];
};

struct call_query {
    uint32_t lane; /* NONE to search every row by name */
    uint32_t depth;
    const char *text; /* part of the name, in any case; or NULL to go by `name` */
    uint32_t name;
    int64_t time;
    bool backwards; /* the last call that starts at or before `time`, not the first at or after */
};

bool timeline_find(struct trace *trace, const struct call_query *query, struct call *call);

#endif
