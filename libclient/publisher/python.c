#include "libclient/publisher/python.h"

#include <stdlib.h>
#include <string.h>

/* In every object, and in those that have a length. */
#define OBJECT_COUNT 0
#define OBJECT_TYPE 8
#define OBJECT_LENGTH 16
#define BYTES_DATA 32
#define STRING_STATE 32

#define CODE_SIZE 144
#define STRING_LIMIT 512 /* characters */
#define LINES_LIMIT (32U << 10)
#define THREAD_LIMIT 4096

static uint64_t read_word(const struct feed *feed, uint64_t address)
{
    uint64_t word = 0;
    snapshot_read(feed->card.pid, address, &word, sizeof word);
    return word;
}

/* A freed object's count is 0, or a link to the next free one. */
static bool alive(const uint64_t *object)
{
    return object[OBJECT_COUNT / 8] - 1 < UINT32_MAX;
}

static char *put_utf8(char *to, uint32_t point)
{
    int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *to++ = (char)(more ? 0xff80 >> more | point >> 6 * more : point);
    while (more--)
        *to++ = (char)(0x80 | (point >> 6 * more & 0x3f));
    return to;
}

/* Returns the end of what it wrote, or NULL. */
static char *read_string(const struct feed *feed, const struct python_layout *layout,
                         uint64_t address, char *to)
{
    uint64_t head[STRING_STATE / 8 + 1];
    uint8_t raw[4 * STRING_LIMIT];
    if (!to || snapshot_read(feed->card.pid, address, head, sizeof head) != sizeof head ||
        !alive(head))
        return NULL;
    uint64_t state = head[STRING_STATE / 8];
    size_t width = state >> 2 & 7;
    bool compact = state >> 5 & 1;
    bool ascii = state >> 6 & 1;
    size_t size =
        width * (head[OBJECT_LENGTH / 8] < STRING_LIMIT ? head[OBJECT_LENGTH / 8] : STRING_LIMIT);
    if (!compact || (width != 1 && width != 2 && width != 4) ||
        snapshot_read(feed->card.pid, address + (ascii ? layout->ascii_text : layout->other_text),
                      raw, size) != size)
        return NULL;
    for (size_t at = 0; at < size; at += width) {
        uint32_t point = 0;
        memcpy(&point, raw + at, width);
        to = put_utf8(to, point && point <= 0x10ffff ? point : '?');
    }
    return to;
}

static void describe(struct function *function, struct codes *codes, struct feed *feed,
                     const struct python_layout *layout)
{
    char text[8 * STRING_LIMIT + 1];
    char *end = read_string(feed, layout, function->key.name, text);
    if (end)
        *end++ = '\0';
    end = read_string(feed, layout, function->key.file, end);
    function->code =
        end ? codes_find(codes, feed, CODE_PYTHON, 0, text, (size_t)(end - text)) : CODE_UNKNOWN;
    uint64_t size = read_word(feed, function->key.lines + OBJECT_LENGTH);
    size = size < LINES_LIMIT ? size : LINES_LIMIT;
    free(function->lines);
    function->lines = malloc(size + 1);
    function->size = function->lines
                         ? (uint32_t)snapshot_read(feed->card.pid, function->key.lines + BYTES_DATA,
                                                   function->lines, size)
                         : 0;
}

/* 3.10: pairs of a number of bytes and a change of line. */
static int64_t old_line(const struct function *function, int64_t offset)
{
    int64_t line = (int64_t)function->key.first_line;
    for (uint32_t at = 0; at + 1 < function->size; at += 2) {
        int change = function->lines[at + 1] - (function->lines[at + 1] & 0x80) * 2;
        line += change == -128 ? 0 : change;
        if ((offset -= function->lines[at]) < 0)
            return change == -128 ? 0 : line;
    }
    return 0;
}

/* From 3.11: entries whose first byte has its top bit set, then a form, then a length less 1. */
static int64_t new_line(const struct function *function, int64_t offset)
{
    int64_t line = (int64_t)function->key.first_line;
    const uint8_t *end = function->lines + function->size;
    for (const uint8_t *at = function->lines; at < end; at++) {
        if (!(*at & 0x80))
            continue;
        int form = *at >> 3 & 15;
        uint64_t change = 0;
        for (int i = 1;
             (form == 13 || form == 14) && i < 8 && at + i < end && (i == 1 || at[i - 1] & 64); i++)
            change |= (uint64_t)(at[i] & 63) << 6 * (i - 1);
        line += form >= 10 && form <= 12 ? form - 10
                : change & 1             ? -(int64_t)(change >> 1)
                                         : (int64_t)(change >> 1);
        if ((offset -= 2 * (int64_t)((*at & 7) + 1)) < 0)
            return form == 15 ? 0 : line;
    }
    return 0;
}

/* If the process has gone, what was kept still holds. */
static void check(struct function *function, struct codes *codes, struct feed *feed,
                  uint64_t address)
{
    const struct python *python = &feed->header->sampling.python;
    const struct python_layout *layout = python_layout(python);
    uint64_t object[CODE_SIZE / 8];
    if (!layout || snapshot_read(feed->card.pid, address, object, sizeof object) != sizeof object)
        return;
    uint32_t first_line;
    memcpy(&first_line, (const char *)object + layout->code_line, sizeof first_line);
    struct function_key key = {address, object[layout->code_name / 8],
                               object[layout->code_file / 8], object[layout->code_lines / 8],
                               first_line};
    if (memcmp(&key, &function->key, sizeof key) == 0 && function->code)
        return;
    function->key = key;
    function->code = CODE_UNKNOWN;
    if (object[OBJECT_TYPE / 8] == python->code_type && alive(object))
        describe(function, codes, feed, layout);
}

uint64_t python_spot(struct functions *functions, struct codes *codes, struct feed *feed,
                     struct python_frame frame, uint64_t pass)
{
    const struct python_layout *layout = python_layout(&feed->header->sampling.python);
    struct function *function =
        &functions->kept[frame.code * UINT64_C(0x9e3779b97f4a7c15) >> 40 & (FUNCTIONS_KEPT - 1)];
    if (function->key.address != frame.code || function->checked != pass)
        check(function, codes, feed, frame.code);
    function->checked = pass;
    if (!layout || function->key.address != frame.code || !function->code ||
        frame.print != python_print(function->key.name, function->key.file, function->key.lines))
        return spot_make(CODE_UNKNOWN, 0);
    int64_t offset = layout->code_start
                         ? (int64_t)(frame.instruction - frame.code - layout->code_start)
                         : 2 * (int64_t)(int32_t)frame.instruction;
    if (offset < -2 || offset > INT32_MAX) /* the frame was being set up */
        return spot_make(CODE_UNKNOWN, 0);
    int64_t line = offset < 0 ? (int64_t)function->key.first_line
                              : (layout->code_start ? new_line : old_line)(function, offset);
    return spot_make(function->code, line > 0 ? (uint64_t)line : 0);
}

void python_forget(struct functions *functions)
{
    for (int i = 0; i < FUNCTIONS_KEPT; i++)
        free(functions->kept[i].lines);
}

uint64_t python_find_thread(const struct feed *feed, uint32_t tid, uint64_t guess)
{
    const struct python *python = &feed->header->sampling.python;
    const struct python_layout *layout = python_layout(python);
    if (!layout)
        return 0;
    uint64_t thread =
        guess ? guess
              : read_word(feed, read_word(feed, python->runtime + layout->interpreters) +
                                    layout->threads);
    for (int i = 0; thread && i < THREAD_LIMIT; i++) {
        if ((uint32_t)read_word(feed, read_word(feed, thread + layout->thread_id) +
                                          python->tid_offset) == tid)
            return thread;
        if (guess)
            return python_find_thread(feed, tid, 0);
        thread = read_word(feed, thread + layout->next_thread);
    }
    return 0;
}
