#include "transport/socket.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "transport/folder.h"
#include "transport/libraries.h"
#include "transport/protocol.h"

#define RECONNECT_MILLISECONDS 10

struct endpoint {
    char text[108];
};

/* Going through the descriptor keeps the path under the 107 bytes that a socket address holds. */
static struct endpoint endpoint(int folder, uint64_t job, const char *extension)
{
    struct endpoint endpoint;
    snprintf(endpoint.text, sizeof endpoint.text, "ipc:///proc/thread-self/fd/%d/%s", folder,
             folder_job_name(job, extension).text);
    return endpoint;
}

static void set_option(void *socket, int option, int value)
{
    libraries.zmq_setsockopt(socket, option, &value, sizeof value);
}

void *socket_new(void *context, int type, int64_t limit)
{
    void *socket = context ? libraries.zmq_socket(context, type) : NULL;
    if (!socket)
        return NULL;
    set_option(socket, ZMQ_LINGER, 0);
    set_option(socket, ZMQ_SNDHWM, MESSAGE_QUEUE);
    set_option(socket, ZMQ_RCVHWM, MESSAGE_QUEUE);
    set_option(socket, ZMQ_RECONNECT_IVL, RECONNECT_MILLISECONDS);
    libraries.zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &limit, sizeof limit);
    return socket;
}

void socket_close(void *socket)
{
    if (socket)
        libraries.zmq_close(socket);
}

bool socket_bind(void *socket, int folder, uint64_t job, const char *extension)
{
    return socket && libraries.zmq_bind(socket, endpoint(folder, job, extension).text) == 0 &&
           fchmodat(folder, folder_job_name(job, extension).text, 0600, 0) == 0;
}

bool socket_connect(void *socket, int folder, uint64_t job, const char *extension)
{
    return socket && libraries.zmq_connect(socket, endpoint(folder, job, extension).text) == 0;
}

void socket_end_context(void *context)
{
    while (context && libraries.zmq_ctx_term(context) && errno == EINTR)
        continue;
}
