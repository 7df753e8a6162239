/* zonetop-publisher JOB: the publisher as a process of its own, started by the zonetop command. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "libclient/publisher/publisher.h"
#include "transport/folder.h"
#include "transport/libraries.h"

int main(int argc, char **argv)
{
    uint64_t job = argc == 2 ? strtoull(argv[1], NULL, 16) : 0;
    if (!job) {
        fputs("zonetop-publisher is started by zonetop; see zonetop(1)\n", stderr);
        return 2;
    }
    /* One descriptor is held for each process of the job. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    char folder[PATH_MAX];
    folder_path(folder);
    static const _Atomic int order = PUBLISHER_GO_ON;
    const char *error = libraries_load_lz4();
    if (!error && !(error = libraries_load_zmq()))
        error = publisher_run(folder, job, &order);
    if (error)
        fprintf(stderr, "zonetop-publisher: %s\n", error);
    return error != NULL;
}
