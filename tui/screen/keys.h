/* The table of keys. It drives input, the key bar and the help. Views see only requests. */
#ifndef SCREEN_KEYS_H
#define SCREEN_KEYS_H

#include <stdbool.h>

enum request {
    REQUEST_NONE,
    REQUEST_HELP,
    REQUEST_QUIT,
    REQUEST_NEXT_VIEW,
    REQUEST_PREVIOUS_VIEW,
    REQUEST_PAUSE,
    REQUEST_RAISE,
    REQUEST_LOWER,
    REQUEST_NEXT_CONTROL,
    REQUEST_FULL_TRACING,
    REQUEST_RECORD,
    REQUEST_REDRAW,
    REQUEST_SUSPEND,
    REQUEST_UP,
    REQUEST_DOWN,
    REQUEST_LEFT,
    REQUEST_RIGHT,
    REQUEST_PAGE_UP,
    REQUEST_PAGE_DOWN,
    REQUEST_FIRST,
    REQUEST_LAST,
    REQUEST_OPEN,
    REQUEST_BACK,
    REQUEST_ZOOM_IN,
    REQUEST_ZOOM_OUT,
    REQUEST_PAN_LEFT,
    REQUEST_PAN_RIGHT,
    REQUEST_FIT,
    REQUEST_ORIGIN,
    REQUEST_WHOLE_RUN,
    REQUEST_SEARCH,
    REQUEST_NEXT_MATCH,
    REQUEST_PREVIOUS_MATCH,
    REQUEST_FILTER,
    REQUEST_PREVIOUS_COLUMN,
    REQUEST_NEXT_COLUMN,
    REQUEST_INVERT,
    REQUEST_WINDOW,
    REQUEST_PREVIOUS_FRAME,
    REQUEST_NEXT_FRAME,
    REQUEST_RENDERDOC,
    REQUEST_FORM,
    REQUEST_BLOCKED,
    REQUEST_RANGE,
};

enum view_id {
    VIEW_OVERVIEW,
    VIEW_TIMELINE,
    VIEW_ZONES,
    VIEW_GPU,
    VIEW_FLAME,
    VIEW_FRAMES,
    VIEW_MEMORY,
    VIEW_LOCKS,
    VIEW_EVENTS,
    VIEW_LOG,
    VIEW_HELP,
    VIEW_COUNT
};

struct binding {
    const char *label;
    const char *bar; /* its word on the key bar, if it has a place there */
    unsigned views;  /* bits by view */
    bool live;       /* only while watching */
    const char *help;
    struct {
        int key;
        enum request request;
    } keys[9];
};

extern const struct binding bindings[]; /* ends with one that has no label */

bool binding_applies(const struct binding *binding, enum view_id view, bool live);
enum request keys_request(int key, enum view_id view, bool live);

#endif
