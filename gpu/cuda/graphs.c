#include "gpu/cuda/graphs.h"

#include <stdlib.h>

#include "gpu/cuda/decode.h"
#include "gpu/cuda/handles.h"

static struct handles executables = HANDLES_INITIALIZER;

struct survey {
    CUdevice device;
    uint64_t signature;
    uint32_t *sites;
    uint32_t count;
};

static void survey_graph(struct survey *survey, CUgraph graph);

/* NULL for a node that is no work of the GPU's, or whose work depends on a condition. */
static const struct kind *survey_node(struct survey *survey, CUgraphNode node)
{
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUDA_KERNEL_NODE_PARAMS_v2 kernel;
    CUDA_MEMCPY3D copy;
    CUgraph child;
    api.cuGraphNodeGetType(node, &type);
    if (type == CU_GRAPH_NODE_TYPE_KERNEL && !api.cuGraphKernelNodeGetParams_v2(node, &kernel) &&
        (kernel.kern || kernel.func))
        return kinds_kernel(kernel.func ? kernel.func : (CUfunction)kernel.kern,
                            (uint64_t)kernel.gridDimX * kernel.gridDimY * kernel.gridDimZ *
                                kernel.blockDimX * kernel.blockDimY * kernel.blockDimZ,
                            survey->device);
    if (type == CU_GRAPH_NODE_TYPE_MEMCPY && !api.cuGraphMemcpyNodeGetParams(node, &copy))
        return kinds_copy(decode_copy_kind(copy.srcMemoryType, copy.dstMemoryType),
                          copy.WidthInBytes * copy.Height * copy.Depth);
    if (type == CU_GRAPH_NODE_TYPE_GRAPH && !api.cuGraphChildGraphNodeGetGraph(node, &child))
        survey_graph(survey, child);
    return type == CU_GRAPH_NODE_TYPE_MEMSET ? kinds_copy(COPY_SET, 1) : NULL;
}

static void survey_graph(struct survey *survey, CUgraph graph)
{
    size_t count = 0;
    api.cuGraphGetNodes(graph, NULL, &count);
    CUgraphNode *nodes = count ? calloc(count, sizeof(CUgraphNode)) : NULL;
    if (!nodes || api.cuGraphGetNodes(graph, nodes, &count))
        count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct kind *kind = survey_node(survey, nodes[i]);
        uint32_t *sites = survey->sites;
        if (kind && !(survey->count & (survey->count + 1)))
            sites = reallocarray(sites, 2 * (size_t)survey->count + 1, sizeof *sites);
        if (kind && sites) {
            survey->sites = sites;
            sites[survey->count++] = kind->site;
            survey->signature = kinds_mix(survey->signature, kind->key + kind->site);
        }
    }
    free(nodes);
}

void graphs_define(CUgraphExec executable, CUgraph graph)
{
    struct survey survey = {0};
    api.cuCtxGetDevice(&survey.device);
    survey_graph(&survey, graph);
    handles_put(
        &executables, (uintptr_t)executable,
        (union handle_value){.pointer = kinds_graph(survey.signature, survey.sites, survey.count)});
    free(survey.sites);
}

void graphs_forget(CUgraphExec executable)
{
    handles_take(&executables, (uintptr_t)executable);
}

struct kind *graphs_kind(CUgraphExec executable)
{
    struct kind *kind = handles_get(&executables, (uintptr_t)executable).pointer;
    return kind ? kind : kinds_graph((uintptr_t)executable, NULL, 0);
}
