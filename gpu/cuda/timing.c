/*
 * The time between the two events is not the kernel's. On an H100 it is, within 0.1 us,
 *
 *     the kernel + PAIR + the larger of 1.3 PAIR and how long the stream waited for the launch call
 *
 * where PAIR is the time between two events with nothing between them. PAIR is measured here, from
 * a third event in a context's first samples. The stream's wait is the length of the call, less
 * however late the stream came to the first event, which takes the GPU's clock in terms of ours.
 * In a real program the first event is recorded with cold caches, and so takes longer than the
 * second. About a third of the difference comes after the GPU has it, and adds to the wait.
 */
#include "gpu/cuda/timing.h"

#include <pthread.h>
#include <stdlib.h>

#define SAMPLE_LIMIT 2048
#define PAIRS_MEASURED 16
#define DISPATCH_PAIRS 1.3

/* From the end of a call until an idle GPU acts on it. */
#define REACTION 1500

/* Of a call that copies or blocks, this much at most comes before the work, and this after it. */
#define COPY_SETUP 4000
#define COPY_RETURN 9000

#define LONGEST_LEAD 2000

/* A thread that takes this long to record an event was interrupted. */
#define INTERRUPTED 15000

#define SHORTEST 500
#define IDLE_LATENESS 3000
#define QUEUED_LATENESS 15000
#define DRIFT 1e-4
#define REFERENCE_AGE (100 * MILLISECOND)

struct sample {
    struct sample *next;
    CUevent events[3];
    uint32_t life; /* of the context, when the events were made */
    bool paired;
    bool blocked;
    bool broken;
    int64_t asked;    /* before the first event was recorded */
    int64_t called;   /* after that */
    int64_t returned; /* after the launch */
    int64_t recorded; /* after the second event */
    int64_t pending;  /* when it was last seen unfinished */
};

struct timing {
    pthread_mutex_t lock;
    struct sample *spare;
    uint32_t made;

    _Atomic uint32_t pairs;
    int64_t pair;

    /* An event whose time on our clock is known, as well as every sample so far can tell. */
    CUevent reference;
    int64_t reference_time;
    int64_t corrected;
};

static _Atomic int64_t cost = 2500;
static int64_t spent;

struct timing *timing_new(void)
{
    struct timing *timing = calloc(1, sizeof *timing);
    if (timing)
        pthread_mutex_init(&timing->lock, NULL);
    return timing;
}

void timing_reset(struct timing *timing)
{
    if (!timing)
        return;
    pthread_mutex_lock(&timing->lock);
    for (struct sample *sample; (sample = timing->spare); free(sample))
        timing->spare = sample->next;
    timing->made = 0;
    timing->reference = NULL;
    pthread_mutex_unlock(&timing->lock);
}

static struct sample *take(struct timing *timing)
{
    pthread_mutex_lock(&timing->lock);
    struct sample *sample = timing->spare;
    bool make = !sample && timing->made < SAMPLE_LIMIT;
    timing->spare = sample ? sample->next : NULL;
    timing->made += make;
    pthread_mutex_unlock(&timing->lock);
    return make ? calloc(1, sizeof *sample) : sample;
}

void timing_release(struct context *context, struct sample *sample)
{
    if (sample->broken || sample->life != context->life) {
        free(sample);
        return;
    }
    pthread_mutex_lock(&context->timing->lock);
    sample->next = context->timing->spare;
    context->timing->spare = sample;
    pthread_mutex_unlock(&context->timing->lock);
}

struct sample *timing_begin(struct context *context, CUstream stream, int64_t *now)
{
    /* An event belongs to the context that is current when it is made. */
    CUcontext current = NULL;
    api.cuCtxGetCurrent(&current);
    struct sample *sample =
        context->timing && current == context->handle ? take(context->timing) : NULL;
    if (!sample)
        return NULL;
    sample->life = context->life;
    sample->paired = context->timing->pairs < PAIRS_MEASURED;
    for (int i = 0; i < 2 + sample->paired; i++)
        sample->broken |=
            !sample->events[i] && api.cuEventCreate(&sample->events[i], CU_EVENT_DEFAULT);
    if (sample->broken || api.cuEventRecord(sample->events[0], stream)) {
        free(sample);
        return NULL;
    }
    sample->asked = *now;
    sample->called = *now = clock_now();
    sample->pending = 0;
    return sample;
}

bool timing_end(struct sample *sample, CUstream stream, bool launched, bool blocked)
{
    sample->returned = clock_now();
    sample->blocked = blocked;
    for (int i = 1; launched && i < 2 + sample->paired; i++) {
        sample->broken |= api.cuEventRecord(sample->events[i], stream) != CUDA_SUCCESS;
        sample->recorded = i == 1 ? clock_now() : sample->recorded;
    }
    return launched && !sample->broken;
}

static CUresult between(CUevent from, CUevent to, int64_t *time)
{
    float milliseconds = 0;
    CUresult result = api.cuEventElapsedTime(&milliseconds, from, to);
    *time = (int64_t)((double)milliseconds * MILLISECOND);
    return result;
}

/*
 * Places the first event on our clock, with no call that could wait. An event cannot happen before
 * it is recorded, and on an idle stream happens just then. It also happened after the last query
 * that found it pending, and before the present, which holds a GPU that is never idle in place.
 */
static int64_t place(struct timing *timing, struct sample *sample, int64_t elapsed, int64_t now)
{
    int64_t earliest = smaller(sample->called, sample->asked + 10 * MICROSECOND) + REACTION;
    int64_t offset = 0;
    bool known =
        timing->reference && between(timing->reference, sample->events[0], &offset) == CUDA_SUCCESS;
    int64_t time = known ? timing->reference_time + offset : earliest;

    int64_t late = time - earliest;
    int64_t drift = (int64_t)((double)(now - timing->corrected) * DRIFT);
    if (late < 0)
        time -= late < -IDLE_LATENESS ? late : late / 4;
    else if (late < IDLE_LATENESS + 10 * drift)
        time -= smaller(late, late / 16 + drift);
    if (late < IDLE_LATENESS + 10 * drift)
        timing->corrected = now;
    timing->corrected = larger(timing->corrected, now - SECOND);
    time = smaller(larger(time, sample->pending - elapsed - 5 * MICROSECOND), now - elapsed);

    timing->reference_time = time - offset;
    if (!known || offset > REFERENCE_AGE) {
        CUevent old = timing->reference;
        timing->reference = sample->events[0];
        timing->reference_time = time;
        sample->events[0] = old;
    }
    return time;
}

CUresult timing_read(struct context *context, struct sample *sample, bool copy,
                     struct measure *measure)
{
    struct timing *timing = context->timing;
    int64_t now = clock_now();
    int64_t elapsed;
    if (sample->life != context->life)
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    CUresult result = api.cuEventQuery(sample->events[1 + sample->paired]);
    if (result == CUDA_ERROR_NOT_READY)
        sample->pending = now;
    if (result || (result = between(sample->events[0], sample->events[1], &elapsed)))
        return result;
    int64_t pair;
    if (sample->paired && between(sample->events[1], sample->events[2], &pair) == CUDA_SUCCESS)
        timing->pair = timing->pairs++ ? smaller(timing->pair, pair) : pair;

    measure->reached = place(timing, sample, elapsed, clock_now());
    int64_t late = larger(measure->reached - sample->called - REACTION, 0);
    int64_t first = sample->called - sample->asked;
    int64_t second = sample->recorded - sample->returned;
    int64_t lead = smaller(larger(first - second, 0) / 3, LONGEST_LEAD);
    int64_t waited = lead + sample->returned - sample->called - late;
    waited = larger(copy || sample->blocked ? smaller(waited, COPY_SETUP) : waited,
                    (int64_t)((double)timing->pair * DISPATCH_PAIRS));
    int64_t after = timing->pair / 2 + (sample->blocked ? COPY_RETURN : 0);
    measure->queued = late > QUEUED_LATENESS;
    measure->doubt = measure->queued
                         ? 0
                         : (first > INTERRUPTED ? first : 0) + (second > INTERRUPTED ? second : 0);
    int64_t shortest = sample->blocked ? timing->pair : SHORTEST;
    measure->end = measure->reached + larger(elapsed - after, shortest);
    if (sample->blocked) /* other threads' work may have come before the second event */
        measure->end = smaller(measure->end, larger(sample->returned, measure->reached + shortest));
    measure->start = smaller(measure->reached + waited + timing->pair / 2, measure->end - shortest);

    /* The rest of a sample costs about what the first event did. A longer call was blocked. */
    int64_t paid = 2 * smaller(first, 10 * MICROSECOND);
    cost += (paid - cost) / 64;
    spent += paid;
    return CUDA_SUCCESS;
}

bool timing_reached(const struct context *context, const struct sample *sample, int64_t *time)
{
    const struct timing *timing = context->timing;
    int64_t now = clock_now();
    int64_t offset;
    if (sample->life != context->life || api.cuEventQuery(sample->events[0]))
        return false;
    bool known =
        timing->reference && between(timing->reference, sample->events[0], &offset) == CUDA_SUCCESS;
    *time = known ? smaller(larger(timing->reference_time + offset, sample->called), now) : now;
    return true;
}

int64_t timing_cost(void)
{
    return cost;
}

int64_t timing_take_spent(void)
{
    int64_t taken = spent;
    spent = 0;
    return taken;
}
