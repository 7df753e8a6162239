/* Ranges as NVTX has them, recorded as zones. */
#ifndef LIBCLIENT_RANGES_H
#define LIBCLIENT_RANGES_H

#include <stdbool.h>
#include <stdint.h>

/*
 * The site for a range's name. Programs number their ranges ("step 1041"), and would soon use up
 * every site. So once many names differ only in their numbers, new ones share a site with "#" in
 * place of those, and `folded` is set.
 */
uint32_t ranges_site(const char *name, bool *folded);

/* These nest within a thread and a domain. Each returns the range's level there, from 0, or -1. */
int ranges_push(uint8_t domain, uint32_t site);
int ranges_pop(uint8_t domain);

/* These may overlap, and end on another thread. An id is never 0. */
uint64_t ranges_start(uint32_t site);
void ranges_end(uint64_t id);

#endif
