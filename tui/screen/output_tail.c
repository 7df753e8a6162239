#include "tui/screen/output_tail.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "tui/text.h"

#define LINE_LIMIT 4096

/* Of a flood, only the end is read. The file has it all. */
#define READ_LIMIT (256 << 10)

enum {
    ESCAPE_NONE,
    ESCAPE_BEGUN,
    ESCAPE_SEQUENCE
};

char *output_tail_default_path(const char *program)
{
    g_autofree char *folder = g_build_filename(g_get_user_state_dir(), "zonetop", NULL);
    g_autofree char *name = g_path_get_basename(program);
    g_autofree char *path =
        g_strdup_printf("%s/%s-%s-XXXXXX.log", folder, name,
                        phrase_local_time(clock_read(CLOCK_REALTIME), "%Y%m%d-%H%M%S").text);
    int file = g_mkdir_with_parents(folder, 0700) ? -1 : g_mkstemp(path);
    if (file < 0) {
        complain("cannot keep the program's output in %s: %s; name a file with --output", folder,
                 g_strerror(errno));
        return NULL;
    }
    close(file);
    return g_steal_pointer(&path);
}

void output_tail_open(struct output_tail *tail, char *path)
{
    *tail = (struct output_tail){.path = path,
                                 .file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
                                 .line = g_string_new(NULL)};
    tail->offset = lseek(tail->file, 0, SEEK_END);
}

void output_tail_close(struct output_tail *tail)
{
    if (!tail->path)
        return;
    close(tail->file);
    g_string_free(tail->line, true);
    g_free(tail->path);
}

static void log_line(struct output_tail *tail, struct trace *trace)
{
    if (tail->logged) {
        log_rewrite(&trace->log, tail->logged - 1, g_strdup(tail->line->str));
    } else {
        trace_log(trace, LOG_OUTPUT, clock_now(), NONE, g_strdup(tail->line->str));
        tail->logged = trace->log.count;
    }
}

/* Colours and cursor movements are dropped. Any other control character is shown escaped. */
static bool in_escape(struct output_tail *tail, char byte)
{
    int before = tail->escape;
    if (before == ESCAPE_BEGUN)
        tail->escape = byte == '[' ? ESCAPE_SEQUENCE : ESCAPE_NONE;
    else if (before == ESCAPE_SEQUENCE && (byte < ' ' || byte >= '@'))
        tail->escape = ESCAPE_NONE;
    else if (byte == '\033')
        tail->escape = ESCAPE_BEGUN;
    return (before || tail->escape) && byte != '\n';
}

static void take_byte(struct output_tail *tail, struct trace *trace, char byte)
{
    if (in_escape(tail, byte) || !byte)
        return;
    if (byte == '\n') {
        log_line(tail, trace);
        tail->logged = 0;
    }
    if (byte == '\n' || (tail->returned && byte != '\r'))
        g_string_truncate(tail->line, 0);
    tail->returned = byte == '\r';
    if (byte == '\t')
        g_string_append_printf(tail->line, "%*s", (int)(8 - tail->line->len % 8), "");
    else if (byte != '\n' && byte != '\r')
        g_string_append_c(tail->line, byte);
    g_string_truncate(tail->line, LINE_LIMIT);
}

void output_tail_read(struct output_tail *tail, struct trace *trace)
{
    off_t size = tail->path ? lseek(tail->file, 0, SEEK_END) : -1;
    if (size < 0 || size == tail->offset)
        return;
    tail->offset = MIN(tail->offset, size);
    if (size - tail->offset > READ_LIMIT) {
        trace_log(trace, LOG_OUTPUT, clock_now(), NONE,
                  g_strdup_printf("[%s more in %s]",
                                  phrase_bytes((double)(size - tail->offset - READ_LIMIT)).text,
                                  tail->path));
        tail->offset = size - READ_LIMIT;
    }
    g_autofree char *bytes = g_malloc(READ_LIMIT);
    ssize_t got = pread(tail->file, bytes, READ_LIMIT, tail->offset);
    for (ssize_t i = 0; i < got; i++, tail->offset++)
        take_byte(tail, trace, bytes[i]);
    if (tail->line->len)
        log_line(tail, trace);
}
