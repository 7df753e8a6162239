#include "transport/arguments.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void arguments_format(const char *template, const uint32_t value[ARGUMENT_LIMIT],
                      const char *(*site_name)(const void *context, uint32_t site),
                      const void *context, char text[ARGUMENTS_TEXT_SIZE])
{
    *text = '\0';
    const char *word = strchr(template, ' ');
    for (int at = 0; word && word[1] && at < ARGUMENT_LIMIT; word = strchr(word, ' ')) {
        char form = *++word;
        word += strchr("-@#", form) != NULL;
        uint64_t number = value[at++];
        if (form == '#' && at < ARGUMENT_LIMIT)
            number |= (uint64_t)value[at++] << 32;
        char digits[24];
        snprintf(digits, sizeof digits, form == '-' ? "%" PRId64 : "%" PRIu64,
                 form == '-' ? (uint64_t)(int64_t)(int32_t)number : number);
        const char *shown = form != '@' ? digits
                            : number    ? site_name(context, (uint32_t)number)
                                        : "(unnamed)";
        size_t used = strlen(text);
        snprintf(text + used, ARGUMENTS_TEXT_SIZE - used, "%s%.*s=%s", used ? ", " : "",
                 (int)strcspn(word, " "), word, shown);
    }
}
