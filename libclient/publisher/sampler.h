/*
 * Samples the stacks of a feed's threads. One that runs is sampled by its own CPU time: by the
 * kernel (perf.h), or where that is denied, by a timer and the program's signal handler
 * (sampling.h). One that is blocked is never woken. It is read from outside, by a look every so
 * often, which also gives each thread's running time and context switches.
 */
#ifndef PUBLISHER_SAMPLER_H
#define PUBLISHER_SAMPLER_H

#include "libclient/publisher/feed.h"

/* Whether a process that has recorded nothing has run for long enough to be worth showing. */
bool sampler_wanted(const struct feed *feed);

/* False if it stopped because the batch is full. */
bool sampler_pump(struct feed *feed);
void sampler_report(struct feed *feed, bool final);
void sampler_describe(struct feed *feed);
void sampler_close(struct feed *feed);

/* The share of its time that the busiest thread has lately lost to sampling. */
double sampler_cost(const struct feed *feed);

/* How long the publisher may sleep, if less than `longest`. */
int64_t sampler_patience(const struct feed *feed, int64_t longest);

#endif
