/* The state of the screen, and what a view is. */
#ifndef SCREEN_APP_H
#define SCREEN_APP_H

#include "trace/events.h"
#include "trace/stats.h"
#include "trace/timeline.h"
#include "tui/screen/draw.h"
#include "tui/screen/keys.h"
#include "tui/watch.h"

#define PROMPT_SIZE 128

/* A place in a list, and the first item on screen. */
struct scroll {
    int at;
    int top;
    int page;
};

enum flame_form {
    FORM_GRAPH,
    FORM_TOP_DOWN,
    FORM_BOTTOM_UP,
    FORM_THREADS,
    FORM_COUNT
};

struct app {
    struct trace *trace;
    const struct options *options;
    struct watch *watch; /* NULL for captures */
    struct recording *recording;
    enum view_id view;
    enum view_id previous_view;
    bool paused;
    bool whole_run;
    int64_t now; /* the end of what is shown */
    struct stats *stats;
    enum setting_id control;

    char *flash; /* a note in place of the key bar */
    int64_t flash_until;
    struct {
        const char *label; /* NULL unless something is being typed */
        char *text;
        enum request when_done;
    } prompt;

    struct {
        int64_t span; /* 0 to choose one from the frames */
        int64_t end;  /* 0 to follow `now` */
        uint32_t lane;
        uint32_t depth;
        struct scroll rows;
        bool selected;
        struct call call;
        char search[PROMPT_SIZE];
    } timeline;
    struct {
        const struct table_column *sort;
        bool inverted;
        bool details;
        uint32_t name; /* the selected one, or NO_NAME for the first row */
        struct scroll rows;
        char filter[PROMPT_SIZE];
    } zones;
    struct {
        int chosen;    /* among the verdicts, or failing those the boards */
        uint32_t name; /* of the selected kernel, or NO_NAME for the first */
        struct scroll rows;
        bool details;
        int64_t cost_stated; /* when the cost of full tracing last was */
    } gpu;
    struct {
        enum flame_form form;
        uint32_t thread; /* or NONE */
        bool blocked;
        bool ranged;
        GArray *path;       /* of functions, from the top to the selected one */
        uint32_t zoom;      /* how many of those lead to the one that fills the width */
        GHashTable *opened; /* whether a table's rows are, by hashes of their paths */
        struct interned tree;
        int64_t grown; /* when; 0 if it is out of date */
        struct scroll rows;
        char search[PROMPT_SIZE];
    } flame;
    struct {
        int pool;
        bool by_total;
        struct scroll rows;
    } memory;
    struct scroll locks;
    struct {
        int series; /* among those that have frames */
        struct frame selected;
        int slow; /* the place in the list of the slowest, from 1 */
    } frames;
    struct {
        struct events *list; /* NULL until there is a frame */
        uint32_t series;     /* of frames, or NONE */
        uint32_t current;
        bool *folded; /* by event */
        struct scroll rows;
    } events;
    struct {
        uint64_t end; /* the number after the last line shown; 0 to follow */
        int shift;
        int page;
        char filter[PROMPT_SIZE];
    } log;
    struct scroll help;
};

struct view {
    const char *title;
    char digit;
    void (*enter)(struct app *app); /* may be NULL */
    void (*draw)(struct app *app, struct rect area);
    /* Returns false to leave the request to the screen as a whole. */
    bool (*handle)(struct app *app, enum request request);
};

extern const struct view overview_view;
extern const struct view timeline_view;
extern const struct view zones_view;
extern const struct view gpu_view;
extern const struct view flame_view;
extern const struct view frames_view;
extern const struct view memory_view;
extern const struct view locks_view;
extern const struct view events_view;
extern const struct view log_view;
extern const struct view help_view;
extern const struct view *const views[VIEW_COUNT];

/* Whether events are still coming. */
bool app_live(const struct app *app);
/* Whether the view has a tab. Its key works in any case. */
bool app_offers(const struct app *app, enum view_id view);
void app_show(struct app *app, enum view_id view);
void app_update_stats(struct app *app);
__attribute__((format(printf, 2, 3))) void app_flash(struct app *app, const char *format, ...);

/* Lets the user edit `text`, then sends the request. */
void app_prompt(struct app *app, const char *label, char text[PROMPT_SIZE], enum request when_done);

/* "last 5 s" or "whole run". */
struct phrase app_window(const struct app *app);

/* Says how to get the data that a view has none of. */
void app_draw_empty(const struct app *app, struct rect area, const char *advice);

/* Moves within `count` items. Returns false if the request is not a move. */
bool scroll_handle(struct scroll *scroll, enum request request, int count);

/* Brings `at` onto a screen of `height` items. */
void scroll_fit(struct scroll *scroll, int count, int height);

#endif
