#include "tui/screen/draw.h"

#include <math.h>
#include <string.h>

static const struct glyphs unicode = {
    .rule = "─",
    .bar = "│",
    .tick = "┬",
    .edge = "▏",
    .swatch = "■",
    .cut = "…",
    .left = "◂",
    .right = "▸",
    .falling = "▾",
    .rising = "▴",
    .shades = {"░", "▒", "▓", "█"},
    .levels = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"},
    .spelling = SPELL_UNICODE,
};

static const struct glyphs ascii = {
    .rule = "-",
    .bar = "|",
    .tick = "+",
    .edge = "|",
    .swatch = "*",
    .cut = ">",
    .left = "<",
    .right = ">",
    .falling = "v",
    .rising = "^",
    .shades = {".", ":", "=", "#"},
    .levels = {"_", "_", ".", ".", "o", "o", "O", "#"},
    .spelling = SPELL_ASCII,
};

/* Mid tones: black text reads on them, and they show on black and on white. */
static const short rich_palette[] = {74,  173, 71,  140, 178, 37,  168, 107, 69,
                                     208, 72,  170, 143, 110, 174, 35,  104};
static const short basic_palette[] = {COLOR_CYAN, COLOR_GREEN, COLOR_YELLOW, COLOR_MAGENTA,
                                      COLOR_RED};

enum {
    PAIR_FAINT = 1,
    PAIR_ACCENT,
    PAIR_WARNING,
    PAIR_GOOD,
    PAIR_SLOW,
    PAIR_HEADING,
    PAIR_NAMES
};

const struct glyphs *glyphs = &ascii;
struct styles styles;
static unsigned palette_size;

static void init_colours(void)
{
    bool rich = COLORS >= 256;
    const short *palette = rich ? rich_palette : basic_palette;
    short black = rich ? 16 : COLOR_BLACK;
    palette_size = rich ? G_N_ELEMENTS(rich_palette) : G_N_ELEMENTS(basic_palette);
    for (unsigned i = 0; i < palette_size; i++) {
        init_pair((short)(PAIR_NAMES + 2 * i), palette[i], -1);
        init_pair((short)(PAIR_NAMES + 2 * i + 1), black, palette[i]);
    }
    init_pair(PAIR_FAINT, rich ? 244 : -1, -1);
    init_pair(PAIR_ACCENT, rich ? 32 : COLOR_CYAN, -1);
    init_pair(PAIR_WARNING, rich ? 231 : COLOR_WHITE, rich ? 160 : COLOR_RED);
    init_pair(PAIR_GOOD, rich ? 34 : COLOR_GREEN, -1);
    init_pair(PAIR_SLOW, rich ? 166 : COLOR_RED, -1);
    init_pair(PAIR_HEADING, black, rich ? 110 : COLOR_CYAN);
    styles.faint = COLOR_PAIR(PAIR_FAINT);
    styles.accent = COLOR_PAIR(PAIR_ACCENT) | A_BOLD;
    styles.warning = COLOR_PAIR(PAIR_WARNING) | A_BOLD;
    styles.good = COLOR_PAIR(PAIR_GOOD) | A_BOLD;
    styles.slow = COLOR_PAIR(PAIR_SLOW);
    styles.heading = COLOR_PAIR(PAIR_HEADING);
}

void draw_init(void)
{
    /* The Linux console and real VT terminals lack these glyphs whatever the locale says. */
    bool plain_terminal =
        g_str_has_prefix(termname(), "vt") || g_str_has_prefix(termname(), "linux");
    glyphs = g_get_charset(NULL) && !plain_terminal ? &unicode : &ascii;
    styles = (struct styles){.strong = A_BOLD,
                             .accent = A_BOLD,
                             .warning = A_BOLD | A_REVERSE,
                             .good = A_BOLD,
                             .heading = A_UNDERLINE,
                             .selected = A_REVERSE};
    const char *no_colour = g_getenv("NO_COLOR");
    if ((!no_colour || !*no_colour) && has_colors() && start_color() == OK &&
        use_default_colors() == OK)
        init_colours();
}

attr_t draw_ink(const struct name *name)
{
    return palette_size
               ? (attr_t)COLOR_PAIR((int)(PAIR_NAMES + 2 * (name->is.index % palette_size)))
               : A_NORMAL;
}

attr_t draw_ground(const struct name *name)
{
    return palette_size
               ? (attr_t)COLOR_PAIR((int)(PAIR_NAMES + 2 * (name->is.index % palette_size) + 1))
               : A_REVERSE;
}

struct rect rect_cut_top(struct rect *rect, int height)
{
    struct rect strip = {rect->x, rect->y, rect->width, CLAMP(height, 0, rect->height)};
    rect->y += strip.height;
    rect->height -= strip.height;
    return strip;
}

struct rect rect_cut_bottom(struct rect *rect, int height)
{
    height = CLAMP(height, 0, rect->height);
    rect->height -= height;
    return (struct rect){rect->x, rect->y + rect->height, rect->width, height};
}

struct rect rect_cut_left(struct rect *rect, int width)
{
    struct rect strip = {rect->x, rect->y, CLAMP(width, 0, rect->width), rect->height};
    rect->x += strip.width;
    rect->width -= strip.width;
    return strip;
}

struct rect rect_cut_right(struct rect *rect, int width)
{
    width = CLAMP(width, 0, rect->width);
    rect->width -= width;
    return (struct rect){rect->x + rect->width, rect->y, width, rect->height};
}

void draw_glyph(int x, int y, attr_t style, const char *glyph)
{
    attrset((int)style);
    mvaddstr(y, x, glyph);
}

void draw_fill(struct rect rect, attr_t style, const char *glyph)
{
    for (int y = rect.y; y < rect.y + rect.height; y++)
        for (int x = rect.x; x < rect.x + rect.width; x++)
            draw_glyph(x, y, style, glyph);
}

/* The C library's widths are the ones that ncurses goes by. */
static wchar_t displayable(const char *at)
{
    wchar_t character = (wchar_t)g_utf8_get_char(at);
    return character < 0x80 || (glyphs == &unicode && wcwidth(character) >= 0) ? character : L'?';
}

static int text_width(const char *clean)
{
    int width = 0;
    for (const char *at = clean; *at; at = g_utf8_next_char(at))
        width += wcwidth(displayable(at));
    return width;
}

void draw_text(struct rect *line, attr_t style, const char *text)
{
    if (line->height <= 0 || line->width <= 0)
        return;
    /* No more of a long text is looked at than could be shown. */
    g_autofree char *start = g_strndup(text, 4 * (size_t)line->width + 8);
    g_autofree char *clean = text_clean(start, "");
    bool cut = text_width(clean) > line->width;
    int room = line->width - cut;
    attrset((int)style);
    move(line->y, line->x);
    int used = 0;
    for (const char *at = clean; *at; at = g_utf8_next_char(at)) {
        wchar_t character = displayable(at);
        if (used + wcwidth(character) > room)
            break;
        used += wcwidth(character);
        if (used)
            addnwstr(&character, 1);
    }
    if (cut)
        draw_glyph(line->x + used++, line->y, style, glyphs->cut);
    rect_cut_left(line, used);
}

#define FORMATTED(text, format)                                                                    \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    g_autofree char *text = g_strdup_vprintf(format, arguments);                                   \
    va_end(arguments)

void draw_format(struct rect *line, attr_t style, const char *format, ...)
{
    FORMATTED(text, format);
    draw_text(line, style, text);
}

void draw_right(struct rect *line, attr_t style, const char *format, ...)
{
    FORMATTED(text, format);
    g_autofree char *clean = text_clean(text, "");
    if (text_width(clean) > line->width)
        return;
    struct rect place = rect_cut_right(line, text_width(clean));
    draw_text(&place, style, clean);
}

void draw_rule(struct rect *rect, const char *format, ...)
{
    FORMATTED(text, format);
    struct rect line = rect_cut_top(rect, 1);
    draw_fill(line, styles.faint, glyphs->rule);
    rect_cut_left(&line, 1);
    draw_format(&line, styles.strong, " %s ", text);
}

void draw_line(struct rect *rect, attr_t style, const char *format, ...)
{
    FORMATTED(text, format);
    struct rect line = rect_cut_top(rect, 1);
    rect_cut_left(&line, 1);
    draw_text(&line, style, text);
}

void draw_column(struct rect chart, int x, double share, attr_t style)
{
    const int steps = G_N_ELEMENTS(glyphs->levels);
    int height = (int)fmax(round(fmin(share, 1) * chart.height * steps), 1);
    for (int y = chart.y + chart.height - 1; y >= chart.y && height > 0; y--, height -= steps)
        draw_glyph(chart.x + x, y, style, glyphs->levels[MIN(height, steps) - 1]);
}

struct phrase draw_time(double nanoseconds)
{
    return phrase_time(nanoseconds, glyphs->spelling);
}
