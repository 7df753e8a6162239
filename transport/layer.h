/*
 * How the Vulkan layer is switched on: as an implicit layer, in a folder that is added to those in
 * which the loader looks. Programs and their scripts often overwrite the loader's own variables.
 * An implicit layer also lies above all that they ask for, so validation checks what ours does.
 */
#ifndef TRANSPORT_LAYER_H
#define TRANSPORT_LAYER_H

#define LAYER_VARIABLE "XDG_CONFIG_DIRS"

/* Its new value, for the layer that is installed with those libraries; NULL if it is to stay. */
char *layer_search_path(const char *libraries);

#endif
