/*
 * frame=auto: finds the step of a program that marks no frames, from its NVTX ranges or its
 * launches.
 *
 * Each is a sequence of symbols. One that comes once a step recurs at a steady distance, the
 * period, all through the sequence. So does one in a layer that is all there is to a step, or in
 * the logging of every tenth step. The step is taken to be the longest period that a fair number of
 * symbols share.
 */
#ifndef TRACE_STEPS_H
#define TRACE_STEPS_H

#include "trace/archive.h"

struct trace;
struct span;
struct job;

enum {
    FROM_RANGES,
    FROM_LAUNCHES,
    STEP_SOURCES
};

struct steps {
    GArray *beats[STEP_SOURCES]; /* the latest of each sequence; NULL until it has any */
    struct {
        uint32_t lane;   /* whose ranges are followed, plus 1 */
        uint32_t source; /* of the symbol that begins a step */
        uint32_t symbol; /* 0 until one is chosen */
        uint32_t series;
        int64_t length; /* of a step, when it was chosen */
        int64_t began;  /* the current step */
        int64_t judged;
    } is;
};

void steps_clear(struct steps *steps);
void steps_archive(struct archive *archive, struct steps *steps, const struct sizes *sizes);

void steps_add_range(struct trace *trace, const struct span *span);

/* `pause` is the time since the launch before it. */
void steps_add_launch(struct trace *trace, uint32_t process, const struct job *job, int64_t pause);

/* Judges the sequences, about once a second. */
void steps_advance(struct trace *trace, uint32_t process, int64_t now, bool final);

#endif
