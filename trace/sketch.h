/*
 * A sketch is a stretch of the timeline at some resolution. Calls longer than that are kept
 * exactly. Shorter ones are gathered into strokes no longer than it, so a row never holds more than
 * about twice as many strokes as the stretch has resolution steps. Sketches of sketches are made
 * the same way, and so is the picture on screen.
 */
#ifndef TRACE_SKETCH_H
#define TRACE_SKETCH_H

#include "trace/walk.h"

enum {
    STROKE_MANY = 1,    /* several calls, named after the longest */
    STROKE_OPEN = 2,    /* the call goes on after `end` */
    STROKE_UNTIMED = 4, /* the call's real start is not known */
    STROKE_POINTS = 8,
    STROKE_ESTIMATED = 16,
};

struct stroke {
    int64_t start;
    int64_t end;
    uint32_t row;
    uint32_t name;
    uint32_t flags;
    union {
        struct {
            uint64_t busy; /* nanoseconds, weighted */
            uint64_t longest;
        };
        struct {
            double low;
            double high;
        };
    };
};

static inline uint32_t row_key(uint32_t lane, uint32_t depth)
{
    return lane * DEPTH_LIMIT + depth;
}

struct sketch {
    int64_t resolution;
    GPtrArray *lanes; /* by lane, an array by depth of GArrays of strokes */
    uint32_t rows;
};

struct sketch *sketch_new(int64_t resolution);
void sketch_free(struct sketch *sketch);

/* The calls of one row should come in order of time. */
void sketch_add_span(struct sketch *sketch, const struct span *span);
void sketch_add_calls(struct sketch *sketch, uint32_t lane, const struct plain_call *calls,
                      size_t count);

/* One more than the deepest row of the lane. */
uint32_t sketch_depth(const struct sketch *sketch, uint32_t lane);

/* NULL if the row is empty. */
const GArray *sketch_row(const struct sketch *sketch, uint32_t lane, uint32_t depth);

/* Adds the strokes of one sketch, or a packed one, that touch the range. */
void sketch_add_sketch(struct sketch *sketch, const struct sketch *other, int64_t from, int64_t to);
void sketch_add_packed(struct sketch *sketch, const struct trace *trace, GBytes *packed,
                       int64_t from, int64_t to);

GBytes *sketch_pack(const struct sketch *sketch);

#endif
