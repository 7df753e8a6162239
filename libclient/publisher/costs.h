#ifndef PUBLISHER_COSTS_H
#define PUBLISHER_COSTS_H

#include "libclient/publisher/timebase.h"

/* Fills in all but the bias, which it returns in ticks. */
double costs_measure(struct costs *costs, bool counter);

#endif
