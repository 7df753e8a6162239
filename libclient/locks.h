/* What the library that wraps a program's own locks calls. The macros' half is in <zonetop.h>. */
#ifndef LIBCLIENT_LOCKS_H
#define LIBCLIENT_LOCKS_H

#include <zonetop.h>

/* `holder` is a tid, or 0 if it has to be looked for. */
ZT_API_ void zt_unnamed_lock_waiting(const void *lock, const void *caller, uint32_t holder);
ZT_API_ void zt_unnamed_lock_acquired(const void *lock, const void *caller);

#endif
