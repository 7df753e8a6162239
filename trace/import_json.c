#include "trace/import_json.h"

#include <string.h>
#include <yajl/yajl_parse.h>

#define NESTING_LIMIT 128
#define TOKEN_LIMIT (16U << 20)
#define KEY_SLOTS 256

/* What an open object or array is. */
enum scope {
    IN_UNKNOWN,
    IN_NOTHING,
    IN_ROOT,
    IN_EVENTS,
    IN_EVENT,
    IN_ARGS,
    IN_ID,
    IN_EXTENT,
    IN_DEVICES,
    IN_DEVICE,
    IN_JOB
};

/* A key names a field, or what its object or array is, or both. */
static const struct key {
    enum scope scope;
    const char *text;
    enum field field;
    enum scope object;
    enum scope array;
} keys[] = {
    {IN_ROOT, "traceEvents", .array = IN_EVENTS},
    {IN_ROOT, "deviceProperties", .array = IN_DEVICES},
    {IN_ROOT, "distributedInfo", .object = IN_JOB},
    {IN_ROOT, "baseTimeNanoseconds", .field = FIELD_BASE},
    {IN_ROOT, "beginningOfTime", .field = FIELD_BEGINNING},
    {IN_JOB, "rank", .field = FIELD_RANK},
    {IN_DEVICE, "id", .field = FIELD_DEVICE},
    {IN_DEVICE, "name", .field = FIELD_NAME},
    {IN_EVENT, "ph", .field = FIELD_PHASE},
    {IN_EVENT, "cat", .field = FIELD_CATEGORY},
    {IN_EVENT, "name", .field = FIELD_NAME},
    {IN_EVENT, "pid", .field = FIELD_PID},
    {IN_EVENT, "tid", .field = FIELD_TID},
    {IN_EVENT, "ts", .field = FIELD_TIME},
    {IN_EVENT, "dur", .field = FIELD_LENGTH},
    {IN_EVENT, "s", .field = FIELD_SCOPE},
    {IN_EVENT, "id", .field = FIELD_ID},
    {IN_EVENT, "id2", .object = IN_ID},
    {IN_EVENT, "args", .object = IN_ARGS},
    {IN_ID, "local", .field = FIELD_ID},
    {IN_ID, "global", .field = FIELD_ID},
    {IN_ARGS, "name", .field = FIELD_LABEL},
    {IN_ARGS, "weight", .field = FIELD_WEIGHT},
    {IN_ARGS, "count", .field = FIELD_COUNT},
    {IN_ARGS, "correlation", .field = FIELD_CORRELATION},
    {IN_ARGS, "device", .field = FIELD_DEVICE},
    {IN_ARGS, "stream", .field = FIELD_STREAM},
    {IN_ARGS, "timing", .field = FIELD_TIMING},
    {IN_ARGS, "bytes", .field = FIELD_BYTES},
    {IN_ARGS, "registers per thread", .field = FIELD_REGISTERS},
    {IN_ARGS, "shared memory", .field = FIELD_SHARED},
    {IN_ARGS, "est. achieved occupancy %", .field = FIELD_OCCUPANCY},
    {IN_ARGS, "grid", .field = FIELD_GRID, .array = IN_EXTENT},
    {IN_ARGS, "block", .field = FIELD_BLOCK, .array = IN_EXTENT},
    {IN_ARGS, "Device Id", .field = FIELD_DEVICE},
    {IN_ARGS, "Total Allocated", .field = FIELD_BYTES},
};
static const struct key unknown_key;

struct parser {
    struct store *store;
    yajl_handle handle;
    const char *fault;
    char message[160];
    uint64_t offset;     /* of the piece being parsed */
    uint64_t last_token; /* the offset of the last piece in which one ended */
    bool closed;

    enum scope scopes[NESTING_LIMIT + 1];
    uint32_t depth;
    const struct key *key;
    uint32_t axis;
    bool counting; /* the key is that of a series of what may be a counter */
    struct {
        const struct key *key;
        size_t length;
    } slots[KEY_SLOTS];
    struct fields event;
};

static uint8_t first_slot(const unsigned char *text, size_t length)
{
    return length ? (uint8_t)(text[0] * 31U + text[length - 1] * 7U + length) : 0;
}

static const struct key *find_key(const struct parser *parser, enum scope scope,
                                  const unsigned char *text, size_t length)
{
    const struct key *key;
    for (uint8_t slot = first_slot(text, length); (key = parser->slots[slot].key); slot++)
        if (key->scope == scope && parser->slots[slot].length == length &&
            memcmp(key->text, text, length) == 0)
            return key;
    return &unknown_key;
}

static void keep(struct text *kept, const void *text, size_t length)
{
    kept->length = MIN(length, TEXT_LIMIT);
    *(char *)mempcpy(kept->bytes, text, kept->length) = '\0';
}

static int on_key(void *context, const unsigned char *text, size_t length)
{
    struct parser *parser = context;
    struct fields *event = &parser->event;
    enum scope scope = parser->scopes[parser->depth];
    parser->key = find_key(parser, scope, text, length);
    parser->counting = scope == IN_ARGS && event->series_count < SERIES_LIMIT &&
                       (!fields_has(event, FIELD_PHASE) || *event->text[FIELD_PHASE].bytes == 'C');
    if (parser->counting)
        keep(&event->series[event->series_count].name, text, length);
    return true;
}

static int refuse(struct parser *parser, const char *fault)
{
    parser->fault = fault;
    return false;
}

static int on_value(void *context, const char *text, size_t length)
{
    struct parser *parser = context;
    struct fields *event = &parser->event;
    enum scope scope = parser->scopes[parser->depth];
    enum field field = parser->key->field;
    parser->last_token = parser->offset;
    if (scope == IN_EVENTS || scope == IN_NOTHING)
        return refuse(parser, "an event is not an object");
    if (scope == IN_EXTENT)
        field = parser->axis < 3 ? field + parser->axis++ : FIELD_NONE;
    if (parser->counting)
        keep(&event->series[event->series_count++].value, text, length);
    parser->counting = false;
    if (field == FIELD_NONE)
        return true;
    keep(&event->text[field], text, length);
    event->given |= UINT64_C(1) << field;
    if (scope == IN_ROOT || scope == IN_JOB)
        store_add_fact(parser->store, event, field);
    return true;
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    return on_value(context, (const char *)text, length);
}

static int enter(struct parser *parser, enum scope scope)
{
    if (parser->depth == NESTING_LIMIT)
        return refuse(parser, "it nests more than " G_STRINGIFY(NESTING_LIMIT) " deep");
    parser->scopes[++parser->depth] = scope;
    parser->key = scope == IN_EXTENT ? parser->key : &unknown_key;
    parser->axis = 0;
    parser->counting = false;
    parser->last_token = parser->offset;
    return true;
}

static int on_object(void *context)
{
    struct parser *parser = context;
    enum scope outer = parser->scopes[parser->depth];
    if (outer != IN_EVENTS && outer != IN_DEVICES)
        return enter(parser, outer == IN_NOTHING ? IN_ROOT : parser->key->object);
    parser->event.given = 0;
    parser->event.series_count = 0;
    parser->event.offset = parser->offset + yajl_get_bytes_consumed(parser->handle) - 1;
    return enter(parser, outer == IN_EVENTS ? IN_EVENT : IN_DEVICE);
}

static int on_array(void *context)
{
    struct parser *parser = context;
    enum scope outer = parser->scopes[parser->depth];
    if (outer == IN_EVENTS)
        return refuse(parser, "an event is not an object");
    return enter(parser, outer == IN_NOTHING ? IN_EVENTS : parser->key->array);
}

static int on_end(void *context)
{
    struct parser *parser = context;
    enum scope scope = parser->scopes[parser->depth--];
    parser->key = &unknown_key;
    parser->counting = false;
    parser->closed = !parser->depth;
    if (scope == IN_DEVICE)
        store_add_device(parser->store, &parser->event);
    else if (scope == IN_EVENT)
        parser->fault = store_add_event(parser->store, &parser->event);
    return !parser->fault;
}

static void start(struct parser *parser)
{
    /* Numbers come as text, because a double would lose a timestamp's nanoseconds. */
    static const yajl_callbacks callbacks = {.yajl_number = on_value,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_object,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_end,
                                             .yajl_start_array = on_array,
                                             .yajl_end_array = on_end};
    parser->handle = yajl_alloc(&callbacks, NULL, parser);
    yajl_config(parser->handle, yajl_dont_validate_strings, 1);
    parser->depth = 0;
    parser->scopes[0] = IN_NOTHING;
    parser->key = &unknown_key;
}

struct parser *parser_new(struct store *store)
{
    struct parser *parser = g_new0(struct parser, 1);
    parser->store = store;
    for (const struct key *key = keys; key < keys + G_N_ELEMENTS(keys); key++) {
        size_t length = strlen(key->text);
        uint8_t slot = first_slot((const unsigned char *)key->text, length);
        while (parser->slots[slot].key)
            slot++;
        parser->slots[slot].key = key;
        parser->slots[slot].length = length;
    }
    start(parser);
    return parser;
}

void parser_free(struct parser *parser)
{
    yajl_free(parser->handle);
    g_free(parser);
}

/* yajl takes no comma after the last event, so a new parser is led to the end of an empty list. */
static void forgive_comma(struct parser *parser)
{
    const char *empty = parser->depth == 1 ? "[]" : "{\"traceEvents\":[]";
    yajl_free(parser->handle);
    start(parser);
    yajl_parse(parser->handle, (const unsigned char *)empty, strlen(empty));
}

static const char *syntax_fault(struct parser *parser)
{
    unsigned char *text = yajl_get_error(parser->handle, false, NULL, 0);
    g_strlcpy(parser->message, (const char *)text, sizeof parser->message);
    yajl_free_error(parser->handle, text);
    parser->message[strcspn(parser->message, ".\n")] = '\0';
    return parser->message;
}

const char *parser_feed(struct parser *parser, const char *text, size_t size)
{
    while (yajl_parse(parser->handle, (const unsigned char *)text, size) != yajl_status_ok) {
        size_t used = MIN(yajl_get_bytes_consumed(parser->handle), size);
        parser->offset += used;
        if (parser->fault)
            return parser->fault;
        if (!used || text[used - 1] != ']' || parser->scopes[parser->depth] != IN_EVENTS)
            return syntax_fault(parser);
        forgive_comma(parser);
        text += used;
        size -= used;
    }
    if (parser->offset - parser->last_token > TOKEN_LIMIT)
        return "a string or a gap is longer than 16 MiB";
    parser->offset += size;
    return NULL;
}

/* The format lets a bare array go unterminated. */
const char *parser_finish(const struct parser *parser)
{
    return parser->closed || (parser->depth == 1 && parser->scopes[1] == IN_EVENTS)
               ? NULL
               : "the text is cut short";
}

uint64_t parser_offset(const struct parser *parser)
{
    return parser->offset;
}
