/* The command line. One table drives parsing and --help. */
#ifndef TUI_OPTIONS_H
#define TUI_OPTIONS_H

#include "tui/columns.h"

#define EXIT_USAGE 2

/* Which options a command takes. */
enum {
    TAKES_RECORDS = 1, /* those of batch output */
    TAKES_FORMAT = 2,
    TAKES_ROWS = 4,
    TAKES_SETTINGS = 8,
    TAKES_PROGRAM_OUTPUT = 16,
    TAKES_CAPTURE = 32,
    TAKES_MEMORY = 64,
    TAKES_PROGRAM = 128, /* its operands are a command line */
    TAKES_FRAME = 256,
    TAKES_EXPORT = 512,
    TAKES_COMPARISON = 1024,
};

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV
};

struct options {
    bool help;
    bool version;
    bool batch;
    bool force;
    bool track_locks;
    bool track_memory;
    int64_t interval;
    int64_t duration; /* 0 for no limit, as for `max_size` */
    uint64_t max_size;
    double fail_over; /* percent; NAN if it was not given */
    uint64_t count;   /* 0 for no limit, as for `top` */
    uint64_t top;
    uint64_t frame; /* as for events_find_frame(), or 0 */
    enum format format;
    unsigned only; /* bits by record type; 0 for the format's default */
    const char *export_format;
    const char *filter;
    const char *log;
    const char *output;
    const char *capture;
    uint64_t memory;
    bool given[SETTING_COUNT];
    struct settings settings;
    char **operands;
    char **program; /* what follows "--" */
};

/* Complains and returns false on a usage error. */
bool options_parse(struct options *options, unsigned takes, int count, char **arguments);
void options_print_help(unsigned takes);

/* The one record type of CSV output. */
enum record_type options_csv_type(const struct options *options);

/* How many rows of a type --top leaves. With `brief`, the default is the table's own few. */
uint64_t options_top(const struct options *options, enum record_type type, bool brief);

/* Whether --filter lets a name or a message through. */
bool options_pass(const struct options *options, const char *text);

#endif
