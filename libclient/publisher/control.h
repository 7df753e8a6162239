/* Changes of settings: the lasting ones, and those that last as long as a viewer does. */
#ifndef PUBLISHER_CONTROL_H
#define PUBLISHER_CONTROL_H

#include "libclient/publisher/feed.h"

#define CONTROL_CHANGES 256

struct change {
    uint64_t viewer; /* 0 if it lasts; it is then kept only for processes yet to start */
    uint64_t source; /* 0 for the whole job */
    struct assignment assignment;
};

struct control {
    struct change changes[CONTROL_CHANGES]; /* oldest first */
    size_t count;
};

/* Applies all the assignments or none. `reply` gets the settings in force, or the error. */
bool control_set(struct control *control, struct feed *feeds, uint64_t viewer, uint64_t source,
                 char *assignments, char reply[SETTINGS_TEXT_SIZE]);

void control_viewer_left(struct control *control, struct feed *feeds, uint64_t viewer);

/* Brings a newly found process into line. */
void control_adopt(const struct control *control, struct feed *feed);

#endif
