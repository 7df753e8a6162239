#include "gpu/vulkan/storage.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

bool storage_path(const char *what, char path[PATH_MAX])
{
    const char *state = secure_getenv("XDG_STATE_HOME");
    const char *home = secure_getenv("HOME");
    bool given = state && *state == '/';
    struct tm local;
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &local));
    snprintf(path, PATH_MAX, "%s%s/zonetop/%.64s-%s-%d-%s",
             given           ? state
             : home && *home ? home
                             : "/var/tmp",
             given ? "" : "/.local/state", program_invocation_short_name, stamp, getpid(), what);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(path, 0700) && errno != EEXIST)
            return false;
    }
    return true;
}
