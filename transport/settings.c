#include "transport/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PERCENT 10000U
#define SWITCH .accepts = "on or off", .words = {{"off", 0}, {"on", 1}}, .presets = {"off", "on"}

const struct setting setting_table[SETTING_COUNT] = {
    [SETTING_SAMPLE_HZ] =
        {
            .key = "sample_hz",
            .variable = "ZONETOP_SAMPLE_HZ",
            .accepts = "a number from 0 to 10000",
            .help = "stack samples for each second that a thread runs",
            .unit = UNIT_NUMBER,
            .most = SAMPLE_HZ_MOST,
            .initial = SAMPLE_HZ_UNCHOSEN,
            .presets = {"0", "100", "500", "1000", "4000", "10000"},
        },
    [SETTING_ZONES] =
        {
            .key = "zones",
            .variable = "ZONETOP_ZONES",
            .accepts = "auto, all, or a number from 1 to 1024",
            .help = "which calls are timed: as the budget allows, all, or 1 in N",
            .words = {{"auto", ZONES_AUTO}, {"all", ZONES_ALL}},
            .unit = UNIT_NUMBER,
            .least = 1,
            .most = ZONES_SPARSEST,
            .initial = ZONES_AUTO,
            .when_recording = "all",
            .presets = {"1024", "256", "64", "16", "4", "auto", "all"},
        },
    [SETTING_GPU] =
        {
            .key = "gpu",
            .variable = "ZONETOP_GPU",
            .accepts = "off, light, auto or full",
            .help = "GPU work: light times a sample, full all, auto as the budget allows",
            .words =
                {{"off", GPU_OFF}, {"light", GPU_LIGHT}, {"auto", GPU_AUTO}, {"full", GPU_FULL}},
            .initial = GPU_AUTO,
            .when_recording = "full",
            .presets = {"off", "light", "auto", "full"},
        },
    [SETTING_GPU_SAMPLE] =
        {
            .key = "gpu_sample",
            .variable = "ZONETOP_GPU_SAMPLE",
            .accepts = "auto, or a number from 1 to 4096",
            .help = "under light GPU tracing, time 1 item in N, or as the budget allows",
            .words = {{"auto", GPU_SAMPLE_AUTO}},
            .unit = UNIT_NUMBER,
            .least = 1,
            .most = GPU_SAMPLE_SPARSEST,
            .initial = GPU_SAMPLE_AUTO,
            .presets = {"4096", "1024", "auto", "64", "16", "4", "1"},
        },
    [SETTING_PC_SAMPLING] =
        {
            .key = "pc_sampling",
            .variable = "ZONETOP_PC_SAMPLING",
            .accepts = "off, or a number of cycles from 32 to 2147483648",
            .help = "GPU cycles between samples of where kernels stall",
            .words = {{"off", PC_SAMPLING_OFF}},
            .unit = UNIT_NUMBER,
            .least = 32,
            .most = 1U << 31,
            .initial = PC_SAMPLING_OFF,
            .presets = {"off", "1048576", "262144", "65536"},
        },
    [SETTING_DRAWS] =
        {
            .key = "draws",
            .variable = "ZONETOP_DRAWS",
            .help = "time each Vulkan draw",
            SWITCH,
        },
    [SETTING_STATISTICS] =
        {
            .key = "statistics",
            .variable = "ZONETOP_STATISTICS",
            .help = "count vertices and shader runs in Vulkan passes and dispatches",
            SWITCH,
        },
    [SETTING_BUDGET] =
        {
            .key = "budget",
            .variable = "ZONETOP_BUDGET",
            .accepts = "a percentage from 0.01 to 100",
            .help = "share of a thread's time that timing may cost under auto",
            .unit = UNIT_PERCENT,
            .least = PERCENT / 100,
            .most = 100 * PERCENT,
            .initial = PERCENT,
            .presets = {"0.1", "0.2", "0.5", "1", "2", "5", "10", "25", "50"},
        },
    [SETTING_BUFFER] =
        {
            .key = "buffer",
            .variable = "ZONETOP_BUFFER",
            .accepts = "a size from 64K to 512M",
            .help = "most that one thread's ring may grow to",
            .unit = UNIT_BYTES,
            .least = 64U << 10,
            .most = 512U << 20,
            .initial = 16U << 20,
            .presets = {"64K", "256K", "1M", "4M", "16M", "64M", "256M"},
        },
    [SETTING_OVERFLOW] =
        {
            .key = "overflow",
            .variable = "ZONETOP_OVERFLOW",
            .accepts = "drop or wait",
            .help = "what a thread does when its ring is full",
            .words = {{"drop", OVERFLOW_DROP}, {"wait", OVERFLOW_WAIT}},
            .initial = OVERFLOW_DROP,
            .when_recording = "wait",
            .presets = {"drop", "wait"},
        },
    [SETTING_FRAME] =
        {
            .key = "frame",
            .variable = "ZONETOP_FRAME",
            .accepts = "auto, mark, present or submit",
            .help = "what ends a frame besides marks: auto also finds a step that repeats",
            .words = {{"mark", FRAME_MARK},
                      {"auto", FRAME_AUTO},
                      {"present", FRAME_PRESENT},
                      {"submit", FRAME_SUBMIT}},
            .initial = FRAME_AUTO,
            .presets = {"mark", "auto", "present", "submit"},
        },
    [SETTING_BREADCRUMBS] =
        {
            .key = "breadcrumbs",
            .variable = "ZONETOP_BREADCRUMBS",
            .help = "note how far timed Vulkan work has come, for crash reports",
            .initial = 1,
            SWITCH,
        },
    [SETTING_STUCK] =
        {
            .key = "stuck",
            .variable = "ZONETOP_STUCK",
            .accepts = "off, or a number of seconds from 1 to 86400",
            .help = "seconds without progress after which Vulkan work gets a report",
            .words = {{"off", 0}},
            .unit = UNIT_NUMBER,
            .least = 1,
            .most = 86400,
            .initial = 5,
            .presets = {"off", "1", "5", "30", "300"},
        },
    [SETTING_RENDERDOC] =
        {
            .key = "renderdoc",
            .variable = "ZONETOP_RENDERDOC",
            .accepts = "off, or a number below 1000000",
            .help = "0 at the start loads RenderDoc, and each rise saves the next frame",
            .words = {{"off", RENDERDOC_OFF}},
            .unit = UNIT_NUMBER,
            .most = RENDERDOC_OFF - 1,
            .initial = RENDERDOC_OFF,
        },
};

/* Reads a plain decimal number; strtod would follow the profiled program's locale. */
static const char *parse_decimal(const char *text, bool whole, double *number)
{
    const char *start = text;
    for (*number = 0; *text >= '0' && *text <= '9'; text++)
        *number = *number * 10 + (*text - '0');
    if (*text == '.' && !whole) {
        double place = 1;
        for (text++; *text >= '0' && *text <= '9'; text++) {
            place /= 10;
            *number += place * (*text - '0');
        }
    }
    return text == start ? NULL : text;
}

/* The multiplier that a suffix stands for, or 0 if the unit has no such suffix. */
static double suffix_scale(enum setting_unit unit, const char *suffix)
{
    if (unit == UNIT_PERCENT)
        return !*suffix || strcmp(suffix, "%") == 0 ? PERCENT : 0;
    if (!*suffix)
        return 1;
    static const char letters[] = "kKmMgG";
    const char *letter = strchr(letters, *suffix++);
    bool spelled_out = !*suffix || strcmp(suffix, "B") == 0 || strcmp(suffix, "iB") == 0;
    if (unit != UNIT_BYTES || !letter || !spelled_out)
        return 0;
    return 1U << (10 * (1 + (letter - letters) / 2));
}

bool setting_parse(enum setting_id id, const char *text, uint32_t *value)
{
    const struct setting *setting = &setting_table[id];
    for (size_t i = 0; setting->words[i].text; i++) {
        if (strcmp(text, setting->words[i].text) == 0) {
            *value = setting->words[i].value;
            return true;
        }
    }
    double number;
    const char *suffix = parse_decimal(text, setting->unit == UNIT_NUMBER, &number);
    if (setting->unit == UNIT_NONE || !suffix)
        return false;
    number = number * suffix_scale(setting->unit, suffix) + 0.5;
    if (!(number >= setting->least && number < setting->most + 1.0))
        return false;
    *value = (uint32_t)number;
    return true;
}

void setting_format(enum setting_id id, uint32_t value, char text[SETTING_TEXT_SIZE])
{
    if (id == SETTING_SAMPLE_HZ && value == SAMPLE_HZ_UNCHOSEN)
        value = SAMPLE_HZ_USUAL;
    const struct setting *setting = &setting_table[id];
    for (size_t i = 0; setting->words[i].text; i++) {
        if (value == setting->words[i].value) {
            snprintf(text, SETTING_TEXT_SIZE, "%s", setting->words[i].text);
            return;
        }
    }
    if (setting->unit == UNIT_PERCENT) {
        int length = snprintf(text, SETTING_TEXT_SIZE, "%u.%04u", value / PERCENT, value % PERCENT);
        while (text[length - 1] == '0')
            length--;
        text[length - (text[length - 1] == '.')] = '\0';
    } else if (setting->unit == UNIT_BYTES && value % 1024 == 0) {
        bool mega = value % (1U << 20) == 0;
        snprintf(text, SETTING_TEXT_SIZE, "%u%c", value >> (mega ? 20 : 10), mega ? 'M' : 'K');
    } else {
        snprintf(text, SETTING_TEXT_SIZE, "%u", value);
    }
}

static bool parse_or_explain(enum setting_id id, const char *name, const char *text,
                             uint32_t *value, char error[SETTING_ERROR_SIZE])
{
    if (setting_parse(id, text, value))
        return true;
    snprintf(error, SETTING_ERROR_SIZE, "bad value '%.40s' for %s: expected %s", text, name,
             setting_table[id].accepts);
    return false;
}

bool assignment_parse(const char *text, struct assignment *assignment,
                      char error[SETTING_ERROR_SIZE])
{
    size_t length = strcspn(text, "=");
    if (!text[length]) {
        snprintf(error, SETTING_ERROR_SIZE, "bad setting '%.40s': expected KEY=VALUE", text);
        return false;
    }
    int used = snprintf(error, SETTING_ERROR_SIZE, "unknown setting '%.*s': expected one of",
                        length < 40 ? (int)length : 40, text);
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        const char *key = setting_table[id].key;
        if (strlen(key) == length && memcmp(key, text, length) == 0) {
            assignment->id = id;
            return parse_or_explain(id, key, text + length + 1, &assignment->value, error);
        }
        used +=
            snprintf(error + used, SETTING_ERROR_SIZE - (size_t)used, "%s %s", id ? "," : "", key);
    }
    return false;
}

bool settings_from_environment(struct settings *settings, char error[SETTING_ERROR_SIZE])
{
    bool good = true;
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        const char *variable = setting_table[id].variable;
        const char *text = secure_getenv(variable);
        settings->value[id] = setting_table[id].initial;
        if (text && *text)
            good &= parse_or_explain(id, variable, text, &settings->value[id], error);
    }
    return good;
}

size_t settings_format(const struct settings *settings, char text[SETTINGS_TEXT_SIZE])
{
    size_t used = 0;
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        char value[SETTING_TEXT_SIZE];
        setting_format(id, settings->value[id], value);
        used += (size_t)snprintf(text + used, SETTINGS_TEXT_SIZE - used, "%s=%s\n",
                                 setting_table[id].key, value);
    }
    return used;
}

void settings_read(struct settings *settings, const char *text, size_t length)
{
    for (const char *end; (end = memchr(text, '\n', length)); text = end + 1) {
        char line[64];
        char error[SETTING_ERROR_SIZE];
        struct assignment assignment;
        snprintf(line, sizeof line, "%.*s", (int)(end - text), text);
        if (assignment_parse(line, &assignment, error))
            settings->value[assignment.id] = assignment.value;
        length -= (size_t)(end + 1 - text);
    }
}
