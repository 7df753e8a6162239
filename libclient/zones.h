/* Zones for callers that hold a site id instead of a macro's site. */
#ifndef LIBCLIENT_ZONES_H
#define LIBCLIENT_ZONES_H

#include "libclient/layout.h"

zt_zone zones_begin(uint32_t id);

/* Opens again a zone that had to be ended early, without counting a call. The stack must have room.
 */
void zones_resume(struct track *track, uint32_t id, bool timed);

#endif
