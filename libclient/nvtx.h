/* The tool's end of NVTX 3. It needs neither NVIDIA's headers nor a GPU. */
#ifndef LIBCLIENT_NVTX_H
#define LIBCLIENT_NVTX_H

#include "libclient/backend.h"

/* Fills one module's tables of calls. Returns what InitializeInjectionNvtx2 is to return. */
int nvtx_attach(nvtx_exports *exports);

#endif
