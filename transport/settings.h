/*
 * The table of settings. It drives the environment, --set, `zonetop set`, the controls on screen
 * and the help. Nothing here allocates or depends on the locale, because clients use it too.
 */
#ifndef TRANSPORT_SETTINGS_H
#define TRANSPORT_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum setting_id {
    SETTING_SAMPLE_HZ,
    SETTING_ZONES,
    SETTING_GPU,
    SETTING_GPU_SAMPLE,
    SETTING_PC_SAMPLING,
    SETTING_DRAWS,
    SETTING_STATISTICS,
    SETTING_BUDGET,
    SETTING_BUFFER,
    SETTING_OVERFLOW,
    SETTING_FRAME,
    SETTING_BREADCRUMBS,
    SETTING_STUCK,
    SETTING_RENDERDOC,
    SETTING_COUNT
};

/* The default reads as the usual rate, but unlike a chosen one it gives way to the budget. */
#define SAMPLE_HZ_MOST 10000
#define SAMPLE_HZ_USUAL 100
#define SAMPLE_HZ_UNCHOSEN (SAMPLE_HZ_MOST + 1)
#define ZONES_SPARSEST 1024
enum {
    ZONES_AUTO = ZONES_SPARSEST + 1,
    ZONES_ALL
};
enum {
    GPU_OFF,
    GPU_LIGHT,
    GPU_AUTO,
    GPU_FULL
};
#define GPU_SAMPLE_SPARSEST 4096
#define GPU_SAMPLE_AUTO (GPU_SAMPLE_SPARSEST + 1)
#define PC_SAMPLING_OFF 0
enum {
    FRAME_MARK,
    FRAME_AUTO,
    FRAME_PRESENT,
    FRAME_SUBMIT
};
#define RENDERDOC_OFF 1000000
enum {
    OVERFLOW_DROP,
    OVERFLOW_WAIT
};

/* A percentage is held in parts per million. */
enum setting_unit {
    UNIT_NONE,
    UNIT_NUMBER,
    UNIT_PERCENT,
    UNIT_BYTES
};

struct setting {
    const char *key;
    const char *variable;
    const char *accepts;
    const char *help;
    struct {
        const char *text;
        uint32_t value;
    } words[5];
    enum setting_unit unit;
    uint32_t least;
    uint32_t most;
    uint32_t initial;
    const char *when_recording; /* the default when `record` starts the program, if it differs */
    const char *presets[10];    /* what the control on screen steps through */
};

extern const struct setting setting_table[SETTING_COUNT];

struct settings {
    uint32_t value[SETTING_COUNT];
};

struct assignment {
    enum setting_id id;
    uint32_t value;
};

#define SETTING_TEXT_SIZE 24
#define SETTINGS_TEXT_SIZE 512
#define SETTING_ERROR_SIZE 256

bool setting_parse(enum setting_id id, const char *text, uint32_t *value);
void setting_format(enum setting_id id, uint32_t value, char text[SETTING_TEXT_SIZE]);

/* Parses "key=value". On failure, `error` names the cause and what would be accepted. */
bool assignment_parse(const char *text, struct assignment *assignment,
                      char error[SETTING_ERROR_SIZE]);

/* The defaults, then ZONETOP_<KEY>. A bad value keeps its default and makes the result false. */
bool settings_from_environment(struct settings *settings, char error[SETTING_ERROR_SIZE]);

/* One "key=value" line each. */
size_t settings_format(const struct settings *settings, char text[SETTINGS_TEXT_SIZE]);

/* Reads such lines, passing over any that this version does not know. */
void settings_read(struct settings *settings, const char *text, size_t length);

#endif
