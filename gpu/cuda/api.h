/* CUPTI and the CUDA driver, found at run time. Neither is linked: the first libcupti to be loaded
 * wins its soname, so ours must be the one that the program brought, if it brought one. */
#ifndef GPU_CUDA_API_H
#define GPU_CUDA_API_H

#include <cupti.h>
#include <stdbool.h>

#define CUPTI_FUNCTIONS(X)                                                                         \
    X(cuptiGetVersion)                                                                             \
    X(cuptiGetResultString)                                                                        \
    X(cuptiSubscribe)                                                                              \
    X(cuptiEnableCallback)                                                                         \
    X(cuptiGetCallbackName)                                                                        \
    X(cuptiGetDeviceId)                                                                            \
    X(cuptiGetStreamIdEx)                                                                          \
    X(cuptiActivityEnable)                                                                         \
    X(cuptiActivityDisable)                                                                        \
    X(cuptiActivityFlushAll)                                                                       \
    X(cuptiActivityGetNextRecord)                                                                  \
    X(cuptiActivityGetNumDroppedRecords)                                                           \
    X(cuptiActivityRegisterCallbacks)                                                              \
    X(cuptiActivityRegisterTimestampCallback)
#define DRIVER_FUNCTIONS(X) X(cuDeviceGetName)

struct cuda_api {
#define X(name) __typeof__(name) *name;
    CUPTI_FUNCTIONS(X)
    DRIVER_FUNCTIONS(X)
#undef X
};

extern struct cuda_api api;

/* On failure, these two tell viewers why GPU work is not being traced. */
bool api_load(void);
bool api_check(CUptiResult result, const char *action);

/* The site that names a device. */
uint32_t api_device_site(uint32_t device);

#endif
