#include "tui/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static bool is_control(gunichar character)
{
    /* These reorder or break the line around them. */
    bool layout = (character >= 0x2028 && character <= 0x202e) ||
                  (character >= 0x2066 && character <= 0x2069);
    return g_unichar_iscntrl(character) || layout;
}

char *text_clean(const char *text, const char *keep)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *clean = g_string_sized_new(strlen(valid));
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (!is_control(character) || (character < 0x80 && strchr(keep, *at)))
            g_string_append_unichar(clean, character);
        else if (character == '\n' || character == '\t')
            g_string_append(clean, character == '\n' ? "\\n" : "\\t");
        else
            g_string_append_printf(clean, character < 0x100 ? "\\x%02x" : "\\u%04x", character);
    }
    return g_string_free(clean, false);
}

int text_char_width(gunichar character)
{
    return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

char *text_fit(const char *text, int width)
{
    g_autofree char *clean = text_clean(text, "");
    int used = 0;
    for (const char *at = clean; *at; at = g_utf8_next_char(at))
        used += text_char_width(g_utf8_get_char(at));
    const char *mark = used > width ? "..." : "";
    char *end = clean + strlen(clean);
    for (used += (int)strlen(mark); used > width && end > clean;) {
        end = g_utf8_prev_char(end);
        used -= text_char_width(g_utf8_get_char(end));
    }
    return g_strdup_printf("%.*s%s%*s", (int)(end - clean), clean, mark, MAX(width - used, 0), "");
}

void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *clean = text_clean(text, "");
    fprintf(stderr, "zonetop: %s\n", clean);
}

static struct phrase with_unit(double number, bool whole, const char *gap, const char *unit)
{
    struct phrase phrase = {"-"};
    int decimals = whole || number >= 99.95 ? 0 : number >= 9.995 ? 1 : 2;
    if (!isnan(number))
        snprintf(phrase.text, sizeof phrase.text, "%.*f%s%s", decimals, number, gap, unit);
    return phrase;
}

struct phrase phrase_time(double nanoseconds, enum spelling spelling)
{
    const char *units[] = {"ns", spelling == SPELL_UNICODE ? "µs" : "us", "ms", "s"};
    const char *gap = spelling == SPELL_COMPACT ? "" : " ";
    int unit = 0;
    for (; unit < 3 && nanoseconds >= 999.5; unit++)
        nanoseconds /= 1000;
    if (nanoseconds >= 999.5)
        return nanoseconds < 6000 ? with_unit(nanoseconds / 60, true, gap, "min")
                                  : with_unit(nanoseconds / 3600, false, gap, "h");
    return with_unit(nanoseconds, unit == 0, gap, units[unit]);
}

struct phrase phrase_count(double count)
{
    static const char *const units[] = {"", "k", "M", "G", "T", "P", "E"};
    size_t unit = 0;
    for (; unit + 1 < G_N_ELEMENTS(units) && count >= (unit ? 999.5 : 9999.5); unit++)
        count /= 1000;
    return with_unit(count, !unit && count == floor(count), "", units[unit]);
}

struct phrase phrase_share(double share)
{
    struct phrase phrase = {"-"};
    if (!isnan(share))
        snprintf(phrase.text, sizeof phrase.text, "%.*f%%", share < 0.9995, share * 100);
    return phrase;
}

struct phrase phrase_value(double value)
{
    struct phrase phrase = {"-"};
    if (!isnan(value))
        snprintf(phrase.text, sizeof phrase.text,
                 fabs(value) >= 1000 && fabs(value) < 1e8 ? "%.0f" : "%.4g", value);
    return phrase;
}

struct phrase phrase_bytes(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; unit + 1 < G_N_ELEMENTS(units) && bytes >= 1024; unit++)
        bytes /= 1024;
    return with_unit(bytes, !unit, " ", units[unit]);
}

struct phrase phrase_timestamp(int64_t time)
{
    struct phrase phrase = {""};
    struct tm parts;
    size_t length = strftime(phrase.text, sizeof phrase.text, "%FT%T",
                             gmtime_r(&(time_t){time / SECOND}, &parts));
    snprintf(phrase.text + length, sizeof phrase.text - length, ".%03dZ",
             (int)(time % SECOND / MILLISECOND));
    return phrase;
}

struct phrase phrase_local_time(int64_t time, const char *format)
{
    struct phrase phrase = {""};
    struct tm parts;
    strftime(phrase.text, sizeof phrase.text, format,
             localtime_r(&(time_t){time / SECOND}, &parts));
    return phrase;
}
