/* Tells one version of a file from another, so that addresses are never named by the wrong one. */
#ifndef TRANSPORT_STAMP_H
#define TRANSPORT_STAMP_H

#include <stdint.h>
#include <sys/stat.h>

static inline uint64_t file_stamp(const struct stat *status)
{
    return ((uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec) *
               31 +
           (uint64_t)status->st_size;
}

#endif
