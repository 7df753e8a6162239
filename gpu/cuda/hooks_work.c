/* The hooks in every driver call that launches work. */
#include "gpu/cuda/calls.h"
#include "gpu/cuda/decode.h"
#include "gpu/cuda/entry.h"

#undef cuMemcpyBatchAsync /* which would be its second version */

/* In the second form of a call, the null stream is the thread's own. */
#define BOTH(define, symbol, suffix, ...)                                                          \
    define(symbol, CU_STREAM_LEGACY, __VA_ARGS__)                                                  \
        define(symbol##suffix, CU_STREAM_PER_THREAD, __VA_ARGS__)
#define ON(stream) ((stream) ? (stream) : null_stream)

#define LAUNCH(end, symbol, own, parameters, arguments, begin)                                     \
    HOOK(symbol, parameters)                                                                       \
    {                                                                                              \
        CUstream null_stream = own;                                                                \
        struct call call;                                                                          \
        return (begin) ? end(&call, real_##symbol arguments) : real_##symbol arguments;            \
    }
#define QUICK(...) LAUNCH(call_end_kernel, __VA_ARGS__)
#define WORK(...) LAUNCH(call_end, __VA_ARGS__)

#define KERNEL(stream, grid, block, shared) call_kernel(&call, ON(stream), f, grid, block, shared)
#define SHAPE                                                                                      \
    unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared

/* clang-format off */
BOTH(QUICK, cuLaunchKernel, _ptsz, (CUfunction f, SHAPE, CUstream s, void **values, void **extra),
     (f, gx, gy, gz, bx, by, bz, shared, s, values, extra),
     KERNEL(s, gpu_extent(gx, gy, gz), gpu_extent(bx, by, bz), shared))
BOTH(WORK, cuLaunchCooperativeKernel, _ptsz, (CUfunction f, SHAPE, CUstream s, void **values),
     (f, gx, gy, gz, bx, by, bz, shared, s, values),
     KERNEL(s, gpu_extent(gx, gy, gz), gpu_extent(bx, by, bz), shared))
BOTH(QUICK, cuLaunchKernelEx, _ptsz, (const CUlaunchConfig *c, CUfunction f, void **values, void **extra),
     (c, f, values, extra),
     c && KERNEL(c->hStream, gpu_extent(c->gridDimX, c->gridDimY, c->gridDimZ),
                 gpu_extent(c->blockDimX, c->blockDimY, c->blockDimZ), c->sharedMemBytes))
WORK(cuLaunch, CU_STREAM_LEGACY, (CUfunction f), (f), KERNEL(null_stream, gpu_extent(1, 1, 1), 0, 0))
WORK(cuLaunchGrid, CU_STREAM_LEGACY, (CUfunction f, int x, int y), (f, x, y),
     KERNEL(null_stream, gpu_extent(x, y, 1), 0, 0))
WORK(cuLaunchGridAsync, CU_STREAM_LEGACY, (CUfunction f, int x, int y, CUstream s), (f, x, y, s),
     KERNEL(s, gpu_extent(x, y, 1), 0, 0))
BOTH(WORK, cuGraphLaunch, _ptsz, (CUgraphExec graph, CUstream s), (graph, s), call_graph(&call, ON(s), graph))

BOTH(WORK, cuStreamWaitEvent, _ptsz, (CUstream s, CUevent event, unsigned flags), (s, event, flags),
     call_hold(&call, ON(s)))
BOTH(WORK, cuLaunchHostFunc, _ptsz, (CUstream s, CUhostFn function, void *data), (s, function, data),
     call_hold(&call, ON(s)))
/* clang-format on */

/* Any copy may block, so each is a zone. The work is launched from the zone around that. */
#define COPY(symbol, own, parameters, arguments, stream, which, bytes, asynchronous)               \
    HOOK(symbol, parameters)                                                                       \
    {                                                                                              \
        static uint32_t site;                                                                      \
        CUstream null_stream = own;                                                                \
        zt_zone zone = (which) == COPY_SET ? (zt_zone){UINT32_MAX} : call_zone(&site, #symbol);    \
        struct call call;                                                                          \
        bool followed = call_copy(&call, ON(stream), which, bytes, asynchronous);                  \
        CUresult result = real_##symbol arguments;                                                 \
        backend->end(zone);                                                                        \
        return followed ? call_end(&call, result) : result;                                        \
    }

#define BLOCKING(symbol, parameters, arguments, which, bytes)                                      \
    BOTH(COPY, symbol, _ptds, parameters, arguments, null_stream, which, bytes, false)
#define QUEUED(symbol, parameters, arguments, which, bytes)                                        \
    BOTH(COPY, symbol, _ptsz, (LIST parameters, CUstream s), (LIST arguments, s), s, which, bytes, \
         true)
#define COPIES(blocking, queued, ...) BLOCKING(blocking, __VA_ARGS__) QUEUED(queued, __VA_ARGS__)

#define BY_TYPE(c) ((c) ? decode_copy_kind((c)->srcMemoryType, (c)->dstMemoryType) : 0)
#define AREA(c) ((c) ? (c)->WidthInBytes * (c)->Height : 0)
#define VOLUME(c) ((c) ? AREA(c) * (c)->Depth : 0)

static uint64_t sum(const size_t *sizes, size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0; sizes && i < count; i++)
        total += sizes[i];
    return total;
}

/* Addresses, arrays and contexts are all one word, which is only passed on. */
typedef uint64_t word;

/* clang-format off */
#define LINEAR (word to, word from, size_t n), (to, from, n)
#define TO_ARRAY (word to, size_t at, word from, size_t n), (to, at, from, n)
#define FROM_ARRAY (word to, word from, size_t at, size_t n), (to, from, at, n)
COPIES(cuMemcpy, cuMemcpyAsync, LINEAR, KIND(UNKNOWN), n)
COPIES(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, LINEAR, KIND(HTOD), n)
COPIES(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, LINEAR, KIND(DTOH), n)
COPIES(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, LINEAR, KIND(DTOD), n)
COPIES(cuMemcpyHtoA_v2, cuMemcpyHtoAAsync_v2, TO_ARRAY, KIND(HTOA), n)
COPIES(cuMemcpyAtoH_v2, cuMemcpyAtoHAsync_v2, FROM_ARRAY, KIND(ATOH), n)
BLOCKING(cuMemcpyDtoA_v2, (word to, size_t at, word from, size_t n), (to, at, from, n), KIND(DTOA), n)
BLOCKING(cuMemcpyAtoD_v2, (word to, word from, size_t at, size_t n), (to, from, at, n), KIND(ATOD), n)
BLOCKING(cuMemcpyAtoA_v2, (word a, size_t b, word c, size_t d, size_t n), (a, b, c, d, n), KIND(ATOA), n)
COPIES(cuMemcpyPeer, cuMemcpyPeerAsync, (word a, word b, word c, word d, size_t n), (a, b, c, d, n), KIND(PTOP), n)
COPIES(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, (const CUDA_MEMCPY2D *c), (c), BY_TYPE(c), AREA(c))
BLOCKING(cuMemcpy2DUnaligned_v2, (const CUDA_MEMCPY2D *c), (c), BY_TYPE(c), AREA(c))
COPIES(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, (const CUDA_MEMCPY3D *c), (c), BY_TYPE(c), VOLUME(c))
COPIES(cuMemcpy3DPeer, cuMemcpy3DPeerAsync, (const CUDA_MEMCPY3D_PEER *c), (c), KIND(PTOP), VOLUME(c))
QUEUED(cuMemcpyBatchAsync, (word a, word b, size_t *sizes, size_t n, word c, word d, size_t e, word f),
       (a, b, sizes, n, c, d, e, f), KIND(UNKNOWN), sum(sizes, n))
QUEUED(cuMemcpyBatchAsync_v2, (word a, word b, size_t *sizes, size_t n, word c, word d, size_t e),
       (a, b, sizes, n, c, d, e), KIND(UNKNOWN), sum(sizes, n))

#define SETS(bits) \
    COPIES(cuMemsetD##bits##_v2, cuMemsetD##bits##Async, (word to, uint##bits##_t value, size_t n), \
           (to, value, n), COPY_SET, n * sizeof value) \
    COPIES(cuMemsetD2D##bits##_v2, cuMemsetD2D##bits##Async, \
           (word to, size_t pitch, uint##bits##_t value, size_t width, size_t height), \
           (to, pitch, value, width, height), COPY_SET, width * height * sizeof value)
SETS(8)
SETS(16)
SETS(32)
/* clang-format on */
