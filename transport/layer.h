/* How the Vulkan layer is switched on for a program. */
#ifndef TRANSPORT_LAYER_H
#define TRANSPORT_LAYER_H

#define LAYER_NAME "VK_LAYER_ZONETOP_profiler"

/* Calls `set` for each variable that has to differ from this process's, if the layer is installed
 * with the libraries in that folder. */
void layer_enable(const char *libraries,
                  void (*set)(void *context, const char *name, const char *value), void *context);

#endif
