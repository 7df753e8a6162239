/*
 * What libzonetop offers its own GPU modules. It is exported under a private version and changes
 * with every release. Like the macros, no call fails or changes errno.
 */
#ifndef LIBCLIENT_BACKEND_H
#define LIBCLIENT_BACKEND_H

#include <zonetop.h>

#include "transport/events.h"
#include "transport/settings.h"

ZT_API_ uint32_t zt_backend_site(enum site_kind kind, const char *name, uint32_t line);
ZT_API_ void zt_backend_record(enum record_kind kind, const uint64_t *field, size_t fields);

/* The `gpu` setting, or GPU_OFF while nobody is watching. */
ZT_API_ uint32_t zt_backend_gpu_mode(void);

/* Adds to the process's overhead. Threads are summed, as those that feed a GPU mostly take turns.
 */
ZT_API_ void zt_backend_charge(uint64_t nanoseconds);
ZT_API_ void zt_backend_lose(uint64_t events);

/* Tells viewers why something is not being recorded. */
ZT_API_ void zt_backend_notice(const char *text);

#endif
