#include "transport/layer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *layer_search_path(const char *libraries)
{
    const char *before = getenv(LAYER_VARIABLE);
    char *path = NULL;
    before = before && *before ? before : "/etc/xdg";
    if (strchr(libraries, ':') || asprintf(&path, "%s:%s/zonetop", before, libraries) < 0)
        return NULL;
    if (!strstr(before, path + strlen(before) + 1))
        return path;
    free(path);
    return NULL;
}
