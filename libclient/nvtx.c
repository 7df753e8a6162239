/* The layouts and numbers here are those of nvToolsExt.h and nvtxTypes.h, which NVTX keeps fixed.
 */
#include "libclient/nvtx.h"

#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <wchar.h>

#include "libclient/ranges.h"
#include "libclient/sites.h"
#include "libclient/zones.h"

#define NAME_SIZE 1024
#define DOMAIN_LIMIT 256

enum {
    EXPORT_CALLBACKS = 1,
    MODULE_CORE = 1,
    MODULE_CORE2 = 5
};
enum {
    MESSAGE_NARROW = 1,
    MESSAGE_WIDE,
    MESSAGE_REGISTERED
};
enum {
    PAYLOAD_UINT64 = 1,
    PAYLOAD_INT64,
    PAYLOAD_DOUBLE,
    PAYLOAD_UINT32,
    PAYLOAD_INT32,
    PAYLOAD_FLOAT
};

struct attributes {
    uint16_t version;
    uint16_t size;
    uint32_t category;
    int32_t colour_type;
    uint32_t colour;
    int32_t payload_type;
    int32_t reserved;
    union {
        uint64_t u64;
        int64_t i64;
        double f64;
        uint32_t u32;
        int32_t i32;
        float f32;
    } payload;
    int32_t message_type;
    const void *message;
};

typedef void (*handler)(void);

struct callbacks {
    size_t size;
    int (*module_table)(int module, handler ***slots, unsigned *size);
};

/* A domain's handle points into this table of names. The default domain has none. */
typedef const char *_Atomic domain;
static domain domains[DOMAIN_LIMIT];

static uint8_t domain_number(const domain *handle)
{
    uintptr_t number = ((uintptr_t)handle - (uintptr_t)domains) / sizeof *domains;
    return number < DOMAIN_LIMIT ? (uint8_t)number : 0;
}

/* To UTF-8, whatever the program's locale. */
static const char *narrow(const wchar_t *wide, char text[NAME_SIZE])
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    char *end = text;
    for (; wide && *wide && end + 5 <= text + NAME_SIZE; wide++) {
        uint32_t code = (uint32_t)*wide < 0x110000 ? (uint32_t)*wide : 0xfffd;
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        *end++ = (char)(leads[more] | code >> 6 * more);
        while (more--)
            *end++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    }
    *end = '\0';
    return text;
}

/* A copy that lasts. It is also the handle of a registered string. */
static const char *keep(const char *text)
{
    return sites_name(sites_find(SITE_LABEL, text, "", 0));
}

struct event {
    uint32_t site;
    bool folded;
    const char *name;
    char wide[NAME_SIZE];
    char whole[NAME_SIZE];
};

static void read_event(struct event *event, const domain *handle,
                       const struct attributes *attributes)
{
    int type = attributes && attributes->size >= sizeof *attributes ? attributes->message_type : 0;
    event->name = type == MESSAGE_WIDE ? narrow(attributes->message, event->wide)
                  : type == MESSAGE_NARROW || type == MESSAGE_REGISTERED ? attributes->message
                                                                         : NULL;
    if (!event->name || !*event->name)
        event->name = "(unnamed)";
    const char *prefix = domains[domain_number(handle)];
    if (prefix) {
        char *end = mempcpy(event->whole, prefix, strnlen(prefix, NAME_SIZE / 2));
        *end++ = ':';
        size_t room = (size_t)(event->whole + NAME_SIZE - 1 - end);
        *(char *)mempcpy(end, event->name, strnlen(event->name, room)) = '\0';
        event->name = event->whole;
    }
    bool folded = false;
    event->site = ranges_site(event->name, &folded);
    event->folded = folded;
}

static void annotate(const struct event *event, const struct attributes *attributes)
{
    if (event->folded)
        zt_text("%s", event->name);
    int type = attributes && attributes->size >= sizeof *attributes ? attributes->payload_type : 0;
    if (type < PAYLOAD_UINT64 || type > PAYLOAD_FLOAT)
        return;
    const double values[] = {(double)attributes->payload.u64, (double)attributes->payload.i64,
                             attributes->payload.f64,         attributes->payload.u32,
                             attributes->payload.i32,         attributes->payload.f32};
    zt_value(values[type - PAYLOAD_UINT64]);
}

static int domain_push(const domain *handle, const struct attributes *attributes)
{
    struct event event;
    read_event(&event, handle, attributes);
    int level = ranges_push(domain_number(handle), event.site);
    annotate(&event, attributes);
    return level;
}

static int domain_pop(const domain *handle)
{
    return ranges_pop(domain_number(handle));
}

static void domain_mark(const domain *handle, const struct attributes *attributes)
{
    struct event event;
    read_event(&event, handle, attributes);
    zt_zone zone = zones_begin(event.site);
    annotate(&event, attributes);
    zt_end(zone);
}

static uint64_t domain_start(const domain *handle, const struct attributes *attributes)
{
    struct event event;
    read_event(&event, handle, attributes);
    return ranges_start(event.site);
}

static void domain_end(const domain *handle, uint64_t id)
{
    (void)handle;
    ranges_end(id);
}

static int pop(void)
{
    return ranges_pop(0);
}

#define PLAIN(type, text)                                                                          \
    (&(struct attributes){                                                                         \
        .size = sizeof(struct attributes), .message_type = (type), .message = (text)})

/* A call's three forms in the default domain. */
#define DEFAULT_DOMAIN(result, give, verb)                                                         \
    static result verb##_full(const struct attributes *attributes)                                 \
    {                                                                                              \
        give domain_##verb(NULL, attributes);                                                      \
    }                                                                                              \
    static result verb##_narrow(const char *text)                                                  \
    {                                                                                              \
        give domain_##verb(NULL, PLAIN(MESSAGE_NARROW, text));                                     \
    }                                                                                              \
    static result verb##_wide(const wchar_t *text)                                                 \
    {                                                                                              \
        give domain_##verb(NULL, PLAIN(MESSAGE_WIDE, text));                                       \
    }
DEFAULT_DOMAIN(void, , mark)
DEFAULT_DOMAIN(uint64_t, return, start)
DEFAULT_DOMAIN(int, return, push)

/* Only a thread itself can write to its ring. Programs identify it in either way. */
static void name_thread(uint32_t id, const char *name)
{
    if (id == (uint32_t)syscall(SYS_gettid) || id == (uint32_t)pthread_self())
        zt_thread(name);
}

static void name_thread_wide(uint32_t id, const wchar_t *name)
{
    name_thread(id, narrow(name, (char[NAME_SIZE]){0}));
}

static const char *register_string(const domain *handle, const char *text)
{
    (void)handle;
    return keep(text);
}

static const char *register_wide(const domain *handle, const wchar_t *text)
{
    return register_string(handle, narrow(text, (char[NAME_SIZE]){0}));
}

/* Past the limit, a domain is the default one. */
static const domain *create_domain(const char *name)
{
    name = keep(name);
    for (domain *handle = domains + 1; handle < domains + DOMAIN_LIMIT; handle++) {
        const char *held = NULL;
        if (atomic_compare_exchange_strong(handle, &held, name) || held == name)
            return handle;
    }
    return domains;
}

static const domain *create_domain_wide(const wchar_t *name)
{
    return create_domain(narrow(name, (char[NAME_SIZE]){0}));
}

#define H(function) (handler)(function)

static const handler core[] = {[1] = H(mark_full), H(mark_narrow),  H(mark_wide),
                               H(start_full),      H(start_narrow), H(start_wide),
                               H(ranges_end),      H(push_full),    H(push_narrow),
                               H(push_wide),       H(pop),          [14] = H(name_thread),
                               H(name_thread_wide)};

static const handler core2[] = {[1] = H(domain_mark), H(domain_start),  H(domain_end),
                                H(domain_push),       H(domain_pop),    [10] = H(register_string),
                                H(register_wide),     H(create_domain), H(create_domain_wide)};

static void fill(const struct callbacks *callbacks, int module, const handler *handlers,
                 size_t count)
{
    handler **slots = NULL;
    unsigned size = 0;
    if (!callbacks->module_table(module, &slots, &size))
        return;
    for (size_t id = 0; id < count && id < size; id++)
        if (handlers[id] && slots[id])
            *slots[id] = handlers[id];
}

int nvtx_attach(nvtx_exports *exports)
{
    const struct callbacks *callbacks = exports(EXPORT_CALLBACKS);
    if (callbacks && callbacks->size >= sizeof *callbacks) {
        fill(callbacks, MODULE_CORE, core, sizeof core / sizeof *core);
        fill(callbacks, MODULE_CORE2, core2, sizeof core2 / sizeof *core2);
    }
    return 1;
}
