/* Reads the machine's GPUs once a second, on a thread of the viewer's, because NVML can be slow. */
#ifndef GPU_NVML_MONITOR_H
#define GPU_NVML_MONITOR_H

#include "transport/events.h"

/* There is at most one, and it runs until the process ends. */
void monitor_start(void);

/* Whether the first readings have yet to be taken, and may still come. */
bool monitor_starting(void);

/* The next reading or error, which is valid until the next call; NULL if there is none. */
const struct record *monitor_next(void);

#endif
