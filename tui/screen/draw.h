/* Drawing primitives. All are clipped, and all text is cleaned on its way to the terminal. */
#ifndef SCREEN_DRAW_H
#define SCREEN_DRAW_H

#define NCURSES_WIDECHAR 1
#define NCURSES_NOMACROS
#include <curses.h>

#include "tui/text.h"

struct rect {
    int x;
    int y;
    int width;
    int height;
};

/* Take a strip off one side of `rect` and return it. */
struct rect rect_cut_top(struct rect *rect, int height);
struct rect rect_cut_bottom(struct rect *rect, int height);
struct rect rect_cut_left(struct rect *rect, int width);
struct rect rect_cut_right(struct rect *rect, int width);

/* Unicode where the locale and the terminal have it, else ASCII. */
struct glyphs {
    const char *rule;
    const char *bar;
    const char *tick;
    const char *edge;
    const char *swatch;
    const char *cut;
    const char *left;
    const char *right;
    const char *falling;
    const char *rising;
    const char *shades[4];
    const char *levels[8];
    enum spelling spelling;
};

extern const struct glyphs *glyphs;

/* Attributes that read on dark and light backgrounds, and without colour. */
struct styles {
    attr_t plain;
    attr_t strong;
    attr_t faint;
    attr_t accent;
    attr_t warning;
    attr_t good;
    attr_t slow;
    attr_t heading;
    attr_t selected;
};

extern struct styles styles;

void draw_init(void);

/* A name's colour as ink, and as the ground of a bar. */
attr_t draw_ink(const struct name *name);
attr_t draw_ground(const struct name *name);

/* Write at the left of the rect's top line, and take what was used off the rect. */
void draw_text(struct rect *line, attr_t style, const char *text);
__attribute__((format(printf, 3, 4))) void draw_format(struct rect *line, attr_t style,
                                                       const char *format, ...);

/* The same at the right. Draws nothing if the text does not fit. */
__attribute__((format(printf, 3, 4))) void draw_right(struct rect *line, attr_t style,
                                                      const char *format, ...);

void draw_glyph(int x, int y, attr_t style, const char *glyph);
void draw_fill(struct rect rect, attr_t style, const char *glyph);

/* Take the top line off the rect, and draw a titled rule or a line of text there. */
__attribute__((format(printf, 2, 3))) void draw_rule(struct rect *rect, const char *format, ...);
__attribute__((format(printf, 3, 4))) void draw_line(struct rect *rect, attr_t style,
                                                     const char *format, ...);

/* A column of a bar chart: `share` of the rect's height, from the bottom, and never nothing. */
void draw_column(struct rect chart, int x, double share, attr_t style);

struct phrase draw_time(double nanoseconds);

#endif
