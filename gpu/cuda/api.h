/* The client, the CUDA driver and CUPTI, all found at run time. The first libcupti to be loaded
 * wins its soname, so ours must be the one that the program brought, if it brought one. */
#ifndef GPU_CUDA_API_H
#define GPU_CUDA_API_H

#include <cupti.h>
#include <cupti_pcsampling.h>
#include <stdbool.h>

#include "gpu/module.h"

/* For the little that every launch reads, so that it all lies in one page. */
#define HOT __attribute__((section(".data.hot")))

#define DRIVER_FUNCTIONS(X)                                                                        \
    X(cuCtxGetCurrent)                                                                             \
    X(cuCtxGetDevice)                                                                              \
    X(cuCtxPopCurrent_v2)                                                                          \
    X(cuCtxPushCurrent_v2)                                                                         \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuDeviceGetName)                                                                             \
    X(cuDeviceGetUuid_v2)                                                                          \
    X(cuDevicePrimaryCtxGetState)                                                                  \
    X(cuEventCreate)                                                                               \
    X(cuEventElapsedTime)                                                                          \
    X(cuEventQuery)                                                                                \
    X(cuEventRecord)                                                                               \
    X(cuFuncGetAttribute)                                                                          \
    X(cuGetErrorName)                                                                              \
    X(cuGetErrorString)                                                                            \
    X(cuGraphChildGraphNodeGetGraph)                                                               \
    X(cuGraphGetNodes)                                                                             \
    X(cuGraphKernelNodeGetParams_v2)                                                               \
    X(cuGraphMemcpyNodeGetParams)                                                                  \
    X(cuGraphNodeGetType)                                                                          \
    X(cuKernelGetAttribute)                                                                        \
    X(cuStreamGetCtx)                                                                              \
    X(cuStreamGetId)                                                                               \
    X(cuStreamIsCapturing)                                                                         \
    X(cuStreamQuery)                                                                               \
    X(cuThreadExchangeStreamCaptureMode)

/* NULL in drivers before CUDA 12.3. */
#define NAMING_FUNCTIONS(X)                                                                        \
    X(cuFuncGetName)                                                                               \
    X(cuKernelGetName)

#define CUPTI_FUNCTIONS(X)                                                                         \
    X(cuptiActivityDisable)                                                                        \
    X(cuptiActivityEnable)                                                                         \
    X(cuptiActivityFlushAll)                                                                       \
    X(cuptiActivityGetNextRecord)                                                                  \
    X(cuptiActivityGetNumDroppedRecords)                                                           \
    X(cuptiActivityRegisterCallbacks)                                                              \
    X(cuptiActivitySetAttribute)                                                                   \
    X(cuptiEnableCallback)                                                                         \
    X(cuptiGetCallbackName)                                                                        \
    X(cuptiGetCubinCrc)                                                                            \
    X(cuptiGetResultString)                                                                        \
    X(cuptiGetSassToSourceCorrelation)                                                             \
    X(cuptiPCSamplingDisable)                                                                      \
    X(cuptiPCSamplingEnable)                                                                       \
    X(cuptiPCSamplingGetData)                                                                      \
    X(cuptiPCSamplingGetNumStallReasons)                                                           \
    X(cuptiPCSamplingGetStallReasons)                                                              \
    X(cuptiPCSamplingSetConfigurationAttribute)                                                    \
    X(cuptiSubscribe)                                                                              \
    X(cuptiUnsubscribe)

struct cuda_api {
    void *driver;
    void *cupti;
#define X(name) __typeof__(name) *name;
    DRIVER_FUNCTIONS(X)
    NAMING_FUNCTIONS(X)
    CUPTI_FUNCTIONS(X)
#undef X
};

extern struct cuda_api api;

/* On failure these tell viewers why. */
bool api_load_driver(void);
bool api_load_cupti(void);
bool api_check(CUptiResult result, const char *action);

/* Whether the program has brought a libcupti, which api_load_cupti() would then use. */
bool api_cupti_present(void);

#endif
