/* Adds a back end's records to the queues and devices, and logs work that has failed or is stuck.
 */
#ifndef TRACE_GPU_H
#define TRACE_GPU_H

#include "trace/walk.h"

void gpu_add_item(const struct walk *walk, const struct span *span);

/* Passes over any that is not about GPU work. */
void gpu_add_record(const struct walk *walk, const struct record *record);

/* With `final`, the process will report nothing more. */
void gpu_advance(struct trace *trace, uint32_t process, int64_t now, bool final);

#endif
