/* Users' text made safe to show, and numbers made short. */
#ifndef TUI_TEXT_H
#define TUI_TEXT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "trace/model.h"

/* Valid UTF-8 with every control character spelled as an escape, except those in `keep`. */
char *text_clean(const char *text, const char *keep);

int text_char_width(gunichar character);

/* Cleans the text, cuts it to `width` columns and pads it on the right. */
char *text_fit(const char *text, int width);

/* "zonetop: ..." on stderr. */
__attribute__((format(printf, 1, 2))) void complain(const char *format, ...);

struct phrase {
    char text[48];
};

/* Between a number and its unit: nothing for logs, a space for people; and how to write "micro". */
enum spelling {
    SPELL_COMPACT,
    SPELL_ASCII,
    SPELL_UNICODE
};

/* Three significant digits. NAN is "-". */
struct phrase phrase_time(double nanoseconds, enum spelling spelling);
struct phrase phrase_count(double count);
struct phrase phrase_share(double share);
struct phrase phrase_value(double value);
struct phrase phrase_bytes(double bytes);

/* RFC 3339 in UTC, and local time in a strftime format. Both take nanoseconds since 1970. */
struct phrase phrase_timestamp(int64_t time);
struct phrase phrase_local_time(int64_t time, const char *format);

#endif
