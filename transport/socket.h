/* ZeroMQ sockets in the runtime folder. Only ipc:// is used: nothing listens on a network. */
#ifndef TRANSPORT_SOCKET_H
#define TRANSPORT_SOCKET_H

#include <stdbool.h>
#include <stdint.h>

/* A socket that never lingers and refuses messages longer than `limit`. NULL on failure. */
void *socket_new(void *context, int type, int64_t limit);
void socket_close(void *socket);

/* `folder` must stay open for as long as the socket does. */
bool socket_bind(void *socket, int folder, uint64_t job, const char *extension);
bool socket_connect(void *socket, int folder, uint64_t job, const char *extension);

void socket_end_context(void *context);

#endif
