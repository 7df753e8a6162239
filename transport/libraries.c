#include "transport/libraries.h"

#include <dlfcn.h>

/* The relocatable tarball renames its copies, so that they can never stand in for a program's. */
#ifndef BUNDLE_PREFIX
#define BUNDLE_PREFIX ""
#endif

struct libraries libraries;

#define LOAD(name)                                                                                 \
    if (!(libraries.name = (__typeof__(name) *)dlsym(handle, #name)))                              \
        return dlerror();

const char *libraries_load_lz4(void)
{
    void *handle = dlopen(BUNDLE_PREFIX "liblz4.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return dlerror();
    LZ4_FUNCTIONS(LOAD)
    return NULL;
}

const char *libraries_load_zmq(void)
{
    void *handle = dlopen(BUNDLE_PREFIX "libzmq.so.5", RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return dlerror();
    ZMQ_FUNCTIONS(LOAD)
    return NULL;
}

const char *libraries_load_dw(void)
{
    if (libraries.dwarf_frame_register)
        return NULL;
    void *handle = dlopen(BUNDLE_PREFIX "libdw.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return dlerror();
    DW_FUNCTIONS(LOAD)
    libraries.elf_version(EV_CURRENT);
    return NULL;
}
