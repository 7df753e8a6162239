/* Takes readings of one GPU. */
#ifndef GPU_NVML_READING_H
#define GPU_NVML_READING_H

#include <glib.h>

#include "transport/events.h"

struct gauge {
    void *device;
    unsigned index;
    char uuid[96];
    char name[96];

    /* Rates are worked out from one reading to the next. */
    void *samples[2];
    bool sampled;
    uint64_t nvlink[2];
    int64_t nvlink_time;
};

bool gauge_open(struct gauge *gauge, unsigned index);

/* Fills the fields of a RECORD_DEVICE and appends its text. May take tens of milliseconds. */
void gauge_read(struct gauge *gauge, uint64_t field[DEVICE_FIELDS], GString *text);

#endif
