/* Brings tracing and PC sampling into line with the settings. All need the collector paused. */
#ifndef GPU_CUDA_MODES_H
#define GPU_CUDA_MODES_H

#include "gpu/cuda/policy.h"
#include "transport/settings.h"

/* Without the hooks there is no light tracing. */
void modes_init(bool hooked);

/* `settings` is NULL while nobody is watching. */
void modes_follow(const struct settings *settings, const struct policy *policy);

/* As the program ends. */
void modes_finish(void);

/* Whether CUPTI's records have ever been on, which goes on costing. */
bool modes_lingering(void);

/* The cycles between PC samples, or 0. */
uint32_t modes_period(void);

#endif
