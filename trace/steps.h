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
        uint32_t name;   /* if that is enough to know it by; else NO_NAME */
        uint32_t series;
        uint32_t interrupted;
        uint32_t padding;
        uint32_t waited; /* for the GPU, since the latest kernel */
        int64_t first;   /* step's start */
        int64_t began;   /* the current step */
        int64_t judged;
        int64_t launched; /* the latest kernel */
    } is;
};

void steps_clear(struct steps *steps);
void steps_archive(struct archive *archive, struct steps *steps, const struct sizes *sizes);

void steps_add_range(struct trace *trace, const struct span *span);

void steps_add_launch(struct trace *trace, uint32_t process, const struct job *job);

/* Launches go unseen for a while, so the step that has begun cannot be timed. */
void steps_interrupt(struct steps *steps);

/* Judges the sequences, about once a second. */
void steps_advance(struct trace *trace, uint32_t process, int64_t now, bool final);

#endif
