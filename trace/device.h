/*
 * What one process's GPU did with its time, whatever the back end. It is busy while any of its
 * queues runs something. An idle gap is put down to the thread that launched the work that ended
 * it, to the zones that the thread was in meanwhile or else the functions that it was sampled in,
 * and to one of these causes:
 *
 * - input: the thread launched nothing for over half a millisecond.
 * - sync: a shorter gap that a wait for the GPU led to, which goes to the zone that waited. A wait
 *   also takes later gaps, up to its own length, as the thread would have been that far ahead.
 * - launch: any other short gap. Work is issued more slowly than it is done.
 * - queued: the work was submitted over 0.2 ms before, and waited for something outside this GPU.
 *
 * A long gap that a kernel's first run follows is warm-up: importing, compiling, loading. A whole
 * run's figures leave those out, and the time after the last work.
 */
#ifndef TRACE_DEVICE_H
#define TRACE_DEVICE_H

#include "trace/shares.h"

struct trace;

struct job {
    int64_t submitted;
    int64_t start;
    int64_t end;
    int64_t blocked;
    uint64_t tid;
    uint32_t topic;
    uint32_t estimated;
    uint32_t name;
    uint32_t blocked_in; /* a name, or NO_NAME */
    uint32_t padding;
    uint32_t symbol; /* tells it from other launches in a step */
};

struct device {
    struct {
        uint32_t process;
        uint32_t name;
        int64_t time;                    /* up to which all is accounted for */
        int64_t until[FIRST_IDLE_TOPIC]; /* the end of each kind of work begun by then */
        int64_t credit;                  /* of the last wait, not yet used up */
        uint32_t blocked_in;             /* the zone of that wait */
        uint32_t since_pause;            /* kernels begun since `pause` */
        uint32_t queues;
        uint32_t padding;
        struct job last;
    } is;
    GArray *jobs;        /* not yet reached */
    GArray *seen;        /* by name, whether it has run */
    struct shares pause; /* the latest long gaps with no kernel between them */
    struct shares warm_up;
    struct shares tail; /* the time since the last work */
};

struct device *device_new(uint32_t process, uint32_t name);
void device_free(struct device *device);
void device_archive(struct archive *archive, struct device *device, const struct sizes *sizes);

/* Accounts for the time up to `settled`, before which every job that was submitted has been added.
 */
void device_advance(struct trace *trace, uint32_t index, int64_t settled, bool final);

#endif
