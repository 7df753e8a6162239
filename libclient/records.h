/* Everything that the program records besides zones. The macros' half is in <zonetop.h>. */
#ifndef LIBCLIENT_RECORDS_H
#define LIBCLIENT_RECORDS_H

#include "libclient/backend.h"

/* As `record` in struct backend. */
void records_write(enum record_kind kind, const uint64_t *field, size_t fields, const void *text,
                   size_t length);

#endif
