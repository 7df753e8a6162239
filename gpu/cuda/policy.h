/* How much tracing the budget allows. It needs no GPU. */
#ifndef GPU_CUDA_POLICY_H
#define GPU_CUDA_POLICY_H

#include <stdbool.h>
#include <stdint.h>

/* The work of a stretch of time. */
struct workload {
    int64_t elapsed;
    int64_t busy;
    uint64_t launches;
    uint64_t nodes; /* of graphs */
};

struct policy {
    struct workload second;
    double launch_rate; /* a nanosecond: while there are any: quick to rise and slow to fall */
    double full_cost;   /* as a share of the time, going by the last second with any work */
    bool gpu_bound;
    int fitting; /* seconds in a row, or if negative, seconds in a row that did not fit */
    bool full;
};

/* `budget` is a share of the time. */
void policy_observe(struct policy *policy, struct workload workload, double budget);

/* Under light tracing: the nanoseconds that pay for a sample, and so 1 launch in how many to time.
 */
int64_t policy_pace(double budget, int64_t sample_cost);
uint32_t policy_rate(const struct policy *policy, int64_t pace);

/* Under full tracing: how long records may wait in CUPTI. */
int64_t policy_flush_interval(const struct policy *policy);

/* Nanoseconds that a launch costs under full tracing, given the time that it then spends in the
 * driver. */
double policy_traced_cost(const struct policy *policy, int64_t call_time);

/* The same under light tracing, besides samples. */
double policy_light_cost(const struct policy *policy);

/* The same for a graph's node, and what full tracing leaves behind on each launch. */
#define NODE_COST 250
#define LINGERING_COST 700

/* For each driver call that PC sampling has to follow. */
#define CALLBACK_COST 350

#endif
