/* Remembers what each executable graph holds, so that a replay can be counted without tracing it.
 */
#ifndef GPU_CUDA_GRAPHS_H
#define GPU_CUDA_GRAPHS_H

#include "gpu/cuda/kinds.h"

void graphs_define(CUgraphExec executable, CUgraph graph);
void graphs_forget(CUgraphExec executable);

/* One that was made before the hooks were in has no nodes. */
struct kind *graphs_kind(CUgraphExec executable);

#endif
