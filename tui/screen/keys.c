#include "tui/screen/keys.h"

#include "tui/screen/draw.h"
#include "tui/screen/terminal.h"

#define OVERVIEW (1U << VIEW_OVERVIEW)
#define TIMELINE (1U << VIEW_TIMELINE)
#define ZONES (1U << VIEW_ZONES)
#define GPU (1U << VIEW_GPU)
#define FLAME (1U << VIEW_FLAME)
#define MEMORY (1U << VIEW_MEMORY)
#define LOCKS (1U << VIEW_LOCKS)
#define FRAMES (1U << VIEW_FRAMES)
#define EVENTS (1U << VIEW_EVENTS)
#define LOG (1U << VIEW_LOG)
#define HELP (1U << VIEW_HELP)
#define ALL (~0U)
#define LIVE true
#define ALWAYS false
#define F(name) FUNCTION_KEY(KEY_##name)

/* The key bar shows these in order, for as many as fit. */
/* clang-format off */
const struct binding bindings[] = {
    {"?", "Help", ALL, ALWAYS, "this help (also F1)",
     {{'?', REQUEST_HELP}, {F(F0 + 1), REQUEST_HELP}}},
    {"q", "Quit", ALL, ALWAYS, "quit (also Ctrl-C); asks about a program that still runs",
     {{'q', REQUEST_QUIT}, {CONTROL('c'), REQUEST_QUIT}}},
    {"Space", "Pause", ~HELP, LIVE, "freeze the screen, or go live again; recording goes on",
     {{' ', REQUEST_PAUSE}}},
    {"+/-", "Rate", ~HELP, LIVE, "raise or lower the selected sampling control",
     {{'+', REQUEST_RAISE}, {'=', REQUEST_RAISE}, {'-', REQUEST_LOWER}, {'_', REQUEST_LOWER}}},
    {"F", "Full", GPU, LIVE, "trace all GPU work, after stating the cost; or go back to auto",
     {{'F', REQUEST_FULL_TRACING}}},
    {"Enter", "Zoom", FLAME, ALWAYS, "zoom to the selected function, or open its row",
     {{'\r', REQUEST_OPEN}, {'\n', REQUEST_OPEN}, {F(ENTER), REQUEST_OPEN}}},
    {"v", "Form", FLAME, ALWAYS, "show a flame graph, a top-down table, a bottom-up one, or threads",
     {{'v', REQUEST_FORM}}},
    {"/", "Search", FLAME, ALWAYS, "mark the functions whose names hold a text",
     {{'/', REQUEST_SEARCH}}},
    {"b", "Waits", FLAME, ALWAYS, "show where threads are blocked, or where they run",
     {{'b', REQUEST_BLOCKED}}},
    {"</>", "Thread", FLAME, ALWAYS, "limit the samples to one thread",
     {{'<', REQUEST_PREVIOUS_COLUMN}, {'>', REQUEST_NEXT_COLUMN}}},
    {"T", "Range", FLAME, ALWAYS, "limit them to the timeline's selected call, or else its range",
     {{'T', REQUEST_RANGE}}},
    {"w/s/a/d", NULL, FLAME, ALWAYS, "narrow, widen and move that range",
     {{'w', REQUEST_ZOOM_IN}, {'s', REQUEST_ZOOM_OUT}, {'a', REQUEST_PAN_LEFT},
      {'d', REQUEST_PAN_RIGHT}}},
    {"</>", "Pool", MEMORY, ALWAYS, "choose a pool of memory",
     {{'<', REQUEST_PREVIOUS_COLUMN}, {'>', REQUEST_NEXT_COLUMN}}},
    {"v", "Order", MEMORY, ALWAYS, "order sites by what is not freed, or by all that they allocated",
     {{'v', REQUEST_FORM}}},
    {"w/s", "Zoom", OVERVIEW | TIMELINE, ALWAYS, "zoom the timeline in and out",
     {{'w', REQUEST_ZOOM_IN}, {'s', REQUEST_ZOOM_OUT}}},
    {"a/d", "Pan", OVERVIEW | TIMELINE, ALWAYS, "pan the timeline",
     {{'a', REQUEST_PAN_LEFT}, {'d', REQUEST_PAN_RIGHT}}},
    {",/.", "Step", TIMELINE | FRAMES, ALWAYS, "select the previous or next call, or frame",
     {{',', REQUEST_LEFT}, {'.', REQUEST_RIGHT}}},
    {",/.", "Frame", EVENTS, ALWAYS, "show the events of the previous or next frame",
     {{',', REQUEST_PREVIOUS_FRAME}, {'.', REQUEST_NEXT_FRAME}}},
    {"h/l", "Fold", EVENTS, ALWAYS, "fold or unfold an event (also Left and Right)",
     {{'h', REQUEST_LEFT}, {'l', REQUEST_RIGHT}}},
    {"/", "Search", OVERVIEW | TIMELINE, ALWAYS, "find a call on the timeline by name",
     {{'/', REQUEST_SEARCH}}},
    {"n/N", NULL, TIMELINE | FLAME, ALWAYS, "next or previous match",
     {{'n', REQUEST_NEXT_MATCH}, {'N', REQUEST_PREVIOUS_MATCH}}},
    {"\\", "Filter", ZONES | LOG, ALWAYS, "show only the zones, or log lines, that hold a text",
     {{'\\', REQUEST_FILTER}, {'/', REQUEST_FILTER}}},
    {"</>", "Sort", ZONES, ALWAYS, "choose the column to sort zones by",
     {{'<', REQUEST_PREVIOUS_COLUMN}, {'>', REQUEST_NEXT_COLUMN}}},
    {"</>", "Series", FRAMES, ALWAYS, "choose a series of frames",
     {{'<', REQUEST_PREVIOUS_COLUMN}, {'>', REQUEST_NEXT_COLUMN}}},
    {"</>", "GPU", GPU, ALWAYS, "choose a GPU, or a process that uses one",
     {{'<', REQUEST_PREVIOUS_COLUMN}, {'>', REQUEST_NEXT_COLUMN}}},
    {"I", NULL, ZONES, ALWAYS, "invert the order of zones",
     {{'I', REQUEST_INVERT}}},
    {"Enter", "Details", OVERVIEW | TIMELINE | ZONES | GPU | FRAMES | EVENTS, ALWAYS,
     "open what is selected: a zone's details, or its place in time",
     {{'\r', REQUEST_OPEN}, {'\n', REQUEST_OPEN}, {F(ENTER), REQUEST_OPEN}}},
    {"o", "Origin", TIMELINE, ALWAYS, "go from the selected GPU work to the zone that launched it",
     {{'o', REQUEST_ORIGIN}}},
    {"t", "Window", OVERVIEW | ZONES | GPU | FLAME | FRAMES | LOCKS, LIVE,
     "figures for the last 5 seconds, or the whole run",
     {{'t', REQUEST_WINDOW}}},
    {"f", "Fit", TIMELINE, ALWAYS, "zoom to the selected call",
     {{'f', REQUEST_FIT}}},
    {"z", "All", OVERVIEW | TIMELINE, ALWAYS, "zoom out to the whole run",
     {{'z', REQUEST_WHOLE_RUN}}},
    {"c", "Control", ~HELP, LIVE, "select the next sampling control",
     {{'c', REQUEST_NEXT_CONTROL}}},
    {"r", "Record", ~HELP, LIVE, "start or stop writing a capture in the current folder",
     {{'r', REQUEST_RECORD}}},
    {"R", NULL, ~HELP, LIVE, "under run --renderdoc, save the next Vulkan frame for RenderDoc",
     {{'R', REQUEST_RENDERDOC}}},
    {"Esc", "Back", ~OVERVIEW, ALWAYS, "clear the selection or the filter, or go back",
     {{ESCAPE, REQUEST_BACK}}},
    {"Tab", NULL, ALL, ALWAYS, "next view; a digit, or e, goes straight to one",
     {{'\t', REQUEST_NEXT_VIEW}, {F(BTAB), REQUEST_PREVIOUS_VIEW}}},
    {"Arrows", NULL, ALL, ALWAYS, "move (also h j k l)",
     {{F(UP), REQUEST_UP}, {'k', REQUEST_UP}, {F(DOWN), REQUEST_DOWN}, {'j', REQUEST_DOWN},
      {F(LEFT), REQUEST_LEFT}, {'h', REQUEST_LEFT}, {F(RIGHT), REQUEST_RIGHT},
      {'l', REQUEST_RIGHT}}},
    {"PgUp/PgDn", NULL, ALL, ALWAYS, "move a page",
     {{F(PPAGE), REQUEST_PAGE_UP}, {F(NPAGE), REQUEST_PAGE_DOWN}}},
    {"Home/End", NULL, ALL, ALWAYS, "go to the start or the end (also g G)",
     {{F(HOME), REQUEST_FIRST}, {'g', REQUEST_FIRST}, {F(END), REQUEST_LAST},
      {'G', REQUEST_LAST}}},
    {"Ctrl-L", NULL, ALL, ALWAYS, "redraw",
     {{CONTROL('l'), REQUEST_REDRAW}}},
    {"Ctrl-Z", NULL, ALL, ALWAYS, "suspend zonetop; the program goes on",
     {{CONTROL('z'), REQUEST_SUSPEND}}},
    {0},
};
/* clang-format on */

bool binding_applies(const struct binding *binding, enum view_id view, bool live)
{
    return binding->views & 1U << view && (live || !binding->live);
}

enum request keys_request(int key, enum view_id view, bool live)
{
    for (const struct binding *binding = bindings; binding->label; binding++)
        for (int i = 0; binding->keys[i].key && binding_applies(binding, view, live); i++)
            if (binding->keys[i].key == key)
                return binding->keys[i].request;
    return REQUEST_NONE;
}
