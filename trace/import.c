#include "trace/import.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "trace/import_batches.h"
#include "trace/import_json.h"
#include "trace/import_order.h"

#define READ_SIZE (256U << 10)
#define PARSING_SHARE 0.8 /* of an import's time */

static void (*on_progress)(const char *path, double share);

void import_on_progress(void (*callback)(const char *path, double share))
{
    on_progress = callback;
}

static void tell(const char *path, double share)
{
    if (on_progress)
        on_progress(path, share);
}

static size_t mark_length(const char *text, size_t size)
{
    return size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

bool import_recognises(int descriptor)
{
    char head[4096] = "";
    if (pread(descriptor, head, sizeof head - 1, 0) <= 0)
        return false;
    const char *first = head + mark_length(head, sizeof head);
    first += strspn(first, " \t\r\n");
    return *first == '[' || *first == '{' || g_str_has_prefix(head, "\x1f\x8b");
}

/* Returns NULL, or what stopped the reading and where. */
static char *parse(struct store *store, const char *path, int descriptor)
{
    struct stat status;
    gzFile file =
        fstat(descriptor, &status) ? NULL : gzdopen(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "r");
    if (!file)
        return g_strdup(g_strerror(errno));
    gzbuffer(file, READ_SIZE / 4);
    struct parser *parser = parser_new(store);
    g_autofree char *text = g_malloc(READ_SIZE);
    const char *cause = NULL;
    for (int size; !cause && (size = gzread(file, text, READ_SIZE)) > 0;) {
        if (!parser_offset(parser))
            memset(text, ' ', mark_length(text, (size_t)size));
        cause = parser_feed(parser, text, (size_t)size);
        tell(path, PARSING_SHARE * MIN((double)gzoffset(file) / (double)status.st_size, 1));
    }
    int code = Z_OK;
    gzerror(file, &code);
    if (!cause)
        cause = code == Z_OK          ? parser_finish(parser)
                : code == Z_ERRNO     ? g_strerror(errno)
                : code == Z_BUF_ERROR ? "the gzip stream is cut short"
                                      : "the gzip stream is corrupt";
    char *fault = cause ? g_strdup_printf("%s, at byte %" PRIu64 "%s", cause, parser_offset(parser),
                                          gzdirect(file) ? "" : " of the unpacked text")
                        : NULL;
    parser_free(parser);
    gzclose(file);
    return fault;
}

char *import_file(struct trace *trace, const char *path, int descriptor, uint64_t id)
{
    struct store *store = store_new();
    g_autofree char *fault = parse(store, path, descriptor);
    char *error = NULL;
    if (store->kept) {
        store_order(store);
        tell(path, (1 + PARSING_SHARE) / 2);
        store_ingest(store, trace, path, id);
        if (fault)
            trace_damage(trace, "%s is read only in part: %s", path, fault);
        if (store->invalid)
            trace_damage(trace,
                         "%s is damaged: skipped %" PRIu64 " event%s with no valid time, the first"
                         " at byte %" PRIu64,
                         path, store->invalid, store->invalid == 1 ? "" : "s",
                         store->first_invalid);
    } else {
        error = g_strdup_printf("%s is not a zonetop capture or a Chrome trace: %s", path,
                                fault ? fault : "it has no events that can be shown");
    }
    store_free(store);
    tell(path, 1);
    return error;
}
