#include "transport/layer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* First, so that the layers already listed check what ours does. */
static char *prepend(const char *variable, const char *item)
{
    const char *before = getenv(variable);
    char *list = NULL;
    if (before && strstr(before, item))
        return NULL;
    return asprintf(&list, before && *before ? "%s:%s" : "%s", item, before) < 0 ? NULL : list;
}

void layer_enable(const char *libraries,
                  void (*set)(void *context, const char *name, const char *value), void *context)
{
    char *manifest = NULL;
    if (strchr(libraries, ':') || asprintf(&manifest, "%s/zonetop/zonetop.json", libraries) < 0)
        return;
    /* The loader passes over the second variable if the first is set. */
    const char *variables[] = {getenv("VK_LAYER_PATH") ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH",
                               "VK_INSTANCE_LAYERS"};
    const char *items[] = {manifest, LAYER_NAME};
    for (int i = 0; i < 2 && access(manifest, R_OK) == 0; i++) {
        char *list = prepend(variables[i], items[i]);
        if (list)
            set(context, variables[i], list);
        free(list);
    }
    free(manifest);
}
