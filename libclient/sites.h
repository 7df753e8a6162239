/* Turns names into site ids. */
#ifndef LIBCLIENT_SITES_H
#define LIBCLIENT_SITES_H

#include "libclient/layout.h"

/* Copies the strings on first sight. Returns SITE_OTHER past the limits. Takes no lock for a name
 * that it has seen. */
uint32_t sites_find(enum site_kind kind, const char *name, const char *file, uint32_t line);

/* 0 if sites_find() has not seen it. */
uint32_t sites_known(enum site_kind kind, const char *name, const char *file, uint32_t line);
const char *sites_name(uint32_t id);

/* sites_find() for a macro's site, which remembers the id if its name cannot change. */
static inline uint32_t sites_resolve(enum site_kind kind, struct zt_site *site, const char *name,
                                     bool constant)
{
    uint32_t id = ZT_LOAD_(site->id);
    if (id != ZT_UNREGISTERED_)
        return id;
    /* A series of frames or points, a pool or a lock is the same wherever it is named. */
    id = kind == SITE_ZONE || kind == SITE_SPAN ? sites_find(kind, name, site->file, site->line)
                                                : sites_find(kind, name, "", 0);
    if (constant)
        ZT_STORE_(site->id, id);
    return id;
}

/* The same for a place that allocates. Returns its site, above 16 bits of the pool's. */
uint32_t sites_resolve_place(struct zt_site *site, const char *pool, bool constant);

/* When a frame site was last marked. Valid for any id that sites_find() returned. */
_Atomic int64_t *sites_last_mark(uint32_t id);

/* With the process lock held: copies into the mapping the names that it lacks. */
void sites_publish(void);
void sites_after_fork(void);

#endif
