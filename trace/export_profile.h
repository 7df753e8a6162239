/* What a flame graph of a whole trace is made from: its samples, or else its zones. */
#ifndef TRACE_EXPORT_PROFILE_H
#define TRACE_EXPORT_PROFILE_H

#include "trace/export_scan.h"
#include "trace/flame.h"

/* With fewer running samples than this, zones say more. */
#define PROFILE_SAMPLES_NEEDED 20

/* Which of a profile's uses belong in it. */
#define PROFILE_CHOICE ((struct flame_choice){.process = NONE, .thread = NONE})

struct profile {
    bool of_zones; /* a use then has calls for its count, and self time */
    struct interned uses;
    double count;
    double time;
};

/* Stacks of zones are added to the trace's stacks. Free the result's `uses`. */
struct profile export_profile(struct export_pass *pass);

#endif
