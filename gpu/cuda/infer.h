/* Places the launches of one stream that lie between two moments known from samples or waits. */
#ifndef GPU_CUDA_INFER_H
#define GPU_CUDA_INFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct placing {
    int64_t submitted;
    int64_t expected; /* its length, going by others of its kind */
    bool held;        /* the stream waits for something else before it */
    bool elastic;     /* its length depends on other GPUs */
    int64_t start;
    int64_t end;
};

struct bounds {
    int64_t from;    /* when earlier work ended */
    int64_t until;   /* when all these had ended */
    bool tight;      /* the last ended just then */
    int64_t latency; /* from a launch to its start on an idle stream */
};

/* Each runs for its expected length as soon as it can. Then the last unbroken run of them is
 * stretched or squeezed to meet the bounds. */
void infer_places(struct placing *items, size_t count, struct bounds bounds);

#endif
