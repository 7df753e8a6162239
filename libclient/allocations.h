/* Allocations that do not come by the macros. */
#ifndef LIBCLIENT_ALLOCATIONS_H
#define LIBCLIENT_ALLOCATIONS_H

#include <stdbool.h>
#include <zonetop.h>

/* `pool` is a site. The innermost `own_zones` are not the program's. A large one gets its stack. */
void allocations_add(uint32_t pool, uint64_t address, uint64_t size, uint32_t own_zones);
void allocations_remove(uint32_t pool, uint64_t address);

/* For the library that wraps malloc: one that was drawn, which gets the caller's stack. False
 * if nobody is watching. */
ZT_API_ bool zt_sampled_alloc(const void *pointer, size_t size);
ZT_API_ void zt_sampled_free(const void *pointer);

#endif
