/* The costs are those under "CUDA tracing" in docs/performance.md. */
#include "gpu/cuda/policy.h"

#include "transport/clock.h"
#include "transport/settings.h"

/* In a real program CUPTI runs with cold caches, and costs far more than in a tight loop. */
#define COLD_COST 4000

/* All that is left where launches are queued well ahead of the GPU. */
#define HIDDEN_COST 1000
#define GPU_BOUND 0.9

/* CUPTI's work cannot be timed apart from the driver's, but it grows with the time of the call. */
#define DRIVERS_OWN_TIME 3300
#define LEAST_COST 1200

/* Likewise for the hooks, which are cold where launches are further apart than this. */
#define LIGHT_COST 130
#define COLD_LIGHT_COST 400
#define COLD_INTERVAL (15.0 * MICROSECOND)

/* Much of full tracing's cost outlasts it, so it is begun only for a job that has settled into its
 * work. While a job starts up, launches are few and the GPU is all but idle. */
#define SETTLED_SECONDS 3
#define SETTLED_BUSY 0.1
#define OVERRUN_SECONDS 2

#define FALLING_ROUNDS 25

/* A flush gives each launching thread a new buffer, which costs it about 0.2 ms. */
#define LONGEST_FLUSH_INTERVAL (200 * MILLISECOND)
#define SELDOM_FLUSHED_RATE (10000.0 / SECOND)

/* Of the budget. The rest is for counting, and for zones. */
#define SAMPLES_SHARE 0.2

static void judge_second(struct policy *policy, double budget)
{
    const struct workload *second = &policy->second;
    double busy = (double)second->busy / (double)second->elapsed;
    if (second->launches || second->nodes) {
        policy->gpu_bound = busy >= GPU_BOUND;
        policy->full_cost =
            ((double)second->launches * (policy->gpu_bound ? HIDDEN_COST : COLD_COST) +
             (double)second->nodes * NODE_COST) /
            (double)second->elapsed;
    }
    if (policy->full_cost > budget && second->busy)
        policy->fitting = (policy->fitting < 0 ? policy->fitting : 0) - 1;
    else
        policy->fitting = busy < SETTLED_BUSY ? 0 : (policy->fitting > 0 ? policy->fitting : 0) + 1;
    policy->full =
        policy->full ? policy->fitting > -OVERRUN_SECONDS : policy->fitting >= SETTLED_SECONDS;
    policy->second = (struct workload){0};
}

void policy_observe(struct policy *policy, struct workload workload, double budget)
{
    if (workload.elapsed <= 0)
        return;
    double rate = (double)workload.launches / (double)workload.elapsed;
    if (workload.launches)
        policy->launch_rate +=
            (rate - policy->launch_rate) / (rate > policy->launch_rate ? 1 : FALLING_ROUNDS);

    policy->second.elapsed += workload.elapsed;
    policy->second.busy += workload.busy;
    policy->second.launches += workload.launches;
    policy->second.nodes += workload.nodes;
    if (policy->second.elapsed >= SECOND)
        judge_second(policy, budget);
}

int64_t policy_pace(double budget, int64_t sample_cost)
{
    return 1 + (int64_t)((double)sample_cost / (budget * SAMPLES_SHARE));
}

uint32_t policy_rate(const struct policy *policy, int64_t pace)
{
    double rate = 1 + policy->launch_rate * (double)pace;
    return rate < GPU_SAMPLE_SPARSEST ? (uint32_t)rate : GPU_SAMPLE_SPARSEST;
}

int64_t policy_flush_interval(const struct policy *policy)
{
    double share = policy->launch_rate / SELDOM_FLUSHED_RATE;
    return (int64_t)(LONGEST_FLUSH_INTERVAL * (share < 1 ? share : 1));
}

double policy_traced_cost(const struct policy *policy, int64_t call_time)
{
    if (policy->gpu_bound)
        return HIDDEN_COST;
    return (double)(call_time > DRIVERS_OWN_TIME + LEAST_COST ? call_time - DRIVERS_OWN_TIME
                                                              : LEAST_COST);
}

double policy_light_cost(const struct policy *policy)
{
    return policy->gpu_bound || policy->launch_rate * COLD_INTERVAL > 1 ? LIGHT_COST
                                                                        : COLD_LIGHT_COST;
}
