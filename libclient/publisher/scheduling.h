/* Keeps the publisher quick to wake, and off the CPUs that the program is recording on. */
#ifndef PUBLISHER_SCHEDULING_H
#define PUBLISHER_SCHEDULING_H

#include <stdint.h>

/* Makes naps of `shortest` nanoseconds end on time. */
void scheduling_begin(int64_t shortest);

/* Moves to another CPU, if this one is `cpu` and there is another. */
void scheduling_avoid(int cpu, int64_t now);

#endif
