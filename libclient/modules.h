/* How GPU tracing gets into a program, as far as the client has a part in it. */
#ifndef LIBCLIENT_MODULES_H
#define LIBCLIENT_MODULES_H

#include <stdbool.h>

/* For a program that was started on its own. Returns false while it has yet to initialise CUDA. */
bool modules_load_cuda(void);

/* With the process lock held: says so if another tool has taken our module's place in a job. */
void modules_notice_rival(void);

#endif
