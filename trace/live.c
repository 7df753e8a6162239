#include "trace/live.h"

#include <errno.h>
#include <sys/wait.h>

#include "trace/ingest.h"
#include "trace/namer.h"
#include "transport/encoder.h"
#include "transport/libraries.h"
#include "transport/link.h"
#include "transport/socket.h"

#define SCAN_INTERVAL (100 * MILLISECOND)
#define NAMING_LIMIT (5 * SECOND)

/* How long to read without a look at anything else. */
#define SLICE (10 * MILLISECOND)

/* One job that is being watched. */
struct connection {
    struct live *live;
    uint64_t job;
    struct link *link;
    GHashTable *wanted; /* ids of the sources to show; NULL for all */
    GHashTable *seen;   /* ids of the sources that have sent something */
    bool greeted;       /* the publisher has answered, and has been sent our settings */
    int64_t opened;
    int64_t summoned;
    bool alive;   /* it had a live process at the last scan */
    bool closing; /* it no longer has, and its last events have been asked for */
    bool complained;
};

struct live {
    struct live_options options;
    void *context;
    GPtrArray *connections;
    struct namer *namer;
    struct encoder encoder; /* for what the viewer itself knows */
    struct batch_buffer *buffer;
    int64_t scanned;
    int64_t heard;
    bool changed[SETTING_COUNT];
    struct settings settings;
};

static void add_batch(struct live *live, const uint8_t *batch, size_t size)
{
    const char *error = live->options.writer
                            ? capture_writer_add(live->options.writer, batch, size)
                            : trace_ingest(live->options.trace, batch, size, PLACE_NONE);
    if (error)
        trace_damage(live->options.trace, "skipped part of a malformed batch: %s", error);
}

static void add_own_batch(struct live *live)
{
    if (encoder_size(&live->encoder))
        add_batch(live, live->buffer->batch,
                  encoder_close(&live->encoder, (struct batch_header){.time = clock_now()},
                                live->buffer));
}

void live_add_record(struct live *live, const struct record *record)
{
    encoder_record(&live->encoder, record, 0);
    add_own_batch(live);
}

void live_await_names(struct live *live, int64_t patience)
{
    namer_ask(live->namer, live->options.trace);
    int64_t until = clock_now() + patience;
    for (const struct record *record; (record = namer_answer(live->namer, until));) {
        encoder_record(&live->encoder, record, 0);
        if (encoder_size(&live->encoder) >= ENCODER_TARGET)
            add_own_batch(live);
    }
    add_own_batch(live);
}

static void add_id(GHashTable *set, uint64_t id)
{
    if (!g_hash_table_contains(set, &id))
        g_hash_table_add(set, g_memdup2(&id, sizeof id));
}

static GHashTable *id_set_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

static void on_batch(void *context, const uint8_t *batch, size_t size)
{
    struct connection *connection = context;
    struct batch_header header;
    batch_peek(batch, size, &header);
    connection->live->heard = clock_now();
    if (connection->wanted && !g_hash_table_contains(connection->wanted, &header.source))
        return;
    add_id(connection->seen, header.source);
    add_batch(connection->live, batch, size);
}

static void on_loss(void *context, uint64_t events)
{
    live_add_record(((struct connection *)context)->live,
                    &(struct record){.kind = RECORD_LOSS,
                                     .fields = LOSS_FIELDS,
                                     .field = {[LOSS_EVENTS] = events}});
}

static void on_problem(void *context, const char *text)
{
    struct connection *connection = context;
    if (!connection->complained)
        trace_damage(connection->live->options.trace, "%s", text);
    connection->complained = true;
}

static void connection_free(struct connection *connection)
{
    GHashTableIter seen;
    g_hash_table_iter_init(&seen, connection->seen);
    for (void *id; g_hash_table_iter_next(&seen, &id, NULL);)
        trace_lose_sight(connection->live->options.trace, *(uint64_t *)id);
    link_close(connection->link);
    g_clear_pointer(&connection->wanted, g_hash_table_unref);
    g_hash_table_unref(connection->seen);
    g_free(connection);
}

static struct connection *find_connection(const struct live *live, uint64_t job)
{
    for (uint32_t i = 0; i < live->connections->len; i++)
        if (((struct connection *)live->connections->pdata[i])->job == job)
            return live->connections->pdata[i];
    return NULL;
}

static struct connection *connect_to(struct live *live, uint64_t job, bool whole)
{
    struct connection *connection = g_new(struct connection, 1);
    *connection =
        (struct connection){.live = live, .job = job, .opened = clock_now(), .alive = true};
    struct link_handlers handlers = {
        .context = connection, .batch = on_batch, .loss = on_loss, .problem = on_problem};
    connection->link = link_open(live->context, live->options.discovery->folder, job, &handlers);
    if (!connection->link) {
        if (!live->options.trace->damage)
            trace_damage(live->options.trace, "cannot open a socket: %s", g_strerror(errno));
        g_free(connection);
        return NULL;
    }
    connection->wanted = whole ? NULL : id_set_new();
    connection->seen = id_set_new();
    g_ptr_array_add(live->connections, connection);
    return connection;
}

static void send_setting(const struct connection *connection, enum setting_id id)
{
    char value[SETTING_TEXT_SIZE];
    setting_format(id, connection->live->settings.value[id], value);
    g_autofree char *assignment = g_strconcat(setting_table[id].key, "=", value, NULL);
    if (!connection->wanted) {
        link_set(connection->link, 0, assignment);
        return;
    }
    GHashTableIter wanted;
    g_hash_table_iter_init(&wanted, connection->wanted);
    for (void *source; g_hash_table_iter_next(&wanted, &source, NULL);)
        link_set(connection->link, *(uint64_t *)source, assignment);
}

void live_set(struct live *live, struct assignment assignment)
{
    live->changed[assignment.id] = true;
    live->settings.value[assignment.id] = assignment.value;
    for (uint32_t i = 0; i < live->connections->len; i++)
        if (((struct connection *)live->connections->pdata[i])->greeted)
            send_setting(live->connections->pdata[i], assignment.id);
}

static void greet(struct connection *connection)
{
    const struct live *live = connection->live;
    connection->greeted = true;
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        if (live->changed[id])
            send_setting(connection, id);
}

static bool is_target(const struct live *live, const struct card *card)
{
    char *const *target = live->options.targets;
    if (live->options.job || !target || !*target)
        return !live->options.job || card->job == live->options.job;
    while (*target && !discovery_matches(card, *target))
        target++;
    return *target;
}

static void summon(struct connection *connection, const struct card *card, int64_t now)
{
    if (connection->greeted || connection->complained || now - connection->summoned < INSIST_AFTER)
        return;
    connection->summoned = now;
    g_autofree char *error = discovery_summon(connection->live->options.discovery, card,
                                              now - connection->opened >= INSIST_AFTER);
    if (!error && now - connection->opened > ANSWER_LIMIT)
        error =
            g_strdup_printf("the publisher of %s (pid %d) does not answer; is the process stopped?",
                            card->name, card->pid);
    if (error)
        on_problem(connection, error);
}

/* Naming the process that a job began with stands for the whole job. */
static void consider(struct live *live, const struct card *card, int64_t now)
{
    struct connection *connection = find_connection(live, card->job);
    if (is_target(live, card)) {
        bool whole =
            card->leader || live->options.job || !live->options.targets || !*live->options.targets;
        if (!connection && !(connection = connect_to(live, card->job, whole)))
            return;
        if (connection->wanted)
            add_id(connection->wanted, card->id);
    } else if (!connection || connection->wanted) {
        return;
    }
    connection->alive = true;
    connection->closing = false;
    summon(connection, card, now);
}

static bool is_over(struct connection *connection)
{
    if (link_abandoned(connection->link))
        return true;
    if (connection->alive)
        return false;
    if (!connection->closing)
        link_sync(connection->link);
    connection->closing = true;
    return !connection->greeted || link_synced(connection->link);
}

static void scan(struct live *live, int64_t now)
{
    live->scanned = now;
    for (uint32_t i = 0; i < live->connections->len; i++)
        ((struct connection *)live->connections->pdata[i])->alive = false;
    /* Our own job's publisher is known, and finds the job's processes itself. */
    struct connection *own = find_connection(live, live->options.job);
    if (!own || !own->greeted) {
        g_autoptr(GArray) list = discovery_list(live->options.discovery);
        for (uint32_t i = 0; i < list->len; i++) {
            const struct found *found = &g_array_index(list, struct found, i);
            const struct connection *known = find_connection(live, found->card.job);
            if (found->alive || (found->heirs && known && !known->wanted))
                consider(live, &found->card, now);
        }
    }
    if (own)
        own->alive = true;
    for (uint32_t i = live->connections->len; i-- > 0;) {
        struct connection *connection = live->connections->pdata[i];
        if (!is_over(connection))
            continue;
        /* If its processes live on without their publisher, look for them again at once. */
        live->scanned = connection->alive ? 0 : live->scanned;
        g_ptr_array_remove_index(live->connections, i);
    }
}

struct live *live_new(const struct live_options *options)
{
    struct live *live = g_new0(struct live, 1);
    live->options = *options;
    live->namer = namer_new();
    live->buffer = g_new(struct batch_buffer, 1);
    if (!encoder_init(&live->encoder))
        g_error("out of memory");
    live->context = libraries.zmq_ctx_new();
    live->connections = g_ptr_array_new_with_free_func((GDestroyNotify)connection_free);
    if (options->job)
        connect_to(live, options->job, true);
    scan(live, clock_now());
    return live;
}

void live_free(struct live *live)
{
    if (!live)
        return;
    g_ptr_array_unref(live->connections);
    socket_end_context(live->context);
    namer_free(live->namer);
    encoder_destroy(&live->encoder);
    g_free(live->buffer);
    g_free(live);
}

/* Returns whether there may be more. */
static bool read_some(struct live *live)
{
    bool more = true;
    for (int64_t until = clock_now() + SLICE; more && clock_now() < until;) {
        more = false;
        for (uint32_t i = 0; i < live->connections->len; i++) {
            struct connection *connection = live->connections->pdata[i];
            more |= link_read(connection->link);
            if (!connection->greeted && link_ready(connection->link))
                greet(connection);
        }
    }
    live_await_names(live, 0);
    return more;
}

void live_pump(struct live *live, int64_t timeout, struct pollfd *others, size_t count)
{
    int64_t now = clock_now();
    if (now - live->scanned >= SCAN_INTERVAL)
        scan(live, now);
    timeout = read_some(live) ? 0 : CLAMP(timeout - (clock_now() - now), 0, SCAN_INTERVAL);

    g_autofree struct pollfd *polled =
        g_new(struct pollfd, count + (size_t)LINK_DESCRIPTORS * live->connections->len + 1);
    size_t used = 0;
    for (; used < count; used++)
        polled[used] = others[used];
    for (uint32_t i = 0; i < live->connections->len; i++) {
        int descriptors[LINK_DESCRIPTORS];
        link_descriptors(((struct connection *)live->connections->pdata[i])->link, descriptors);
        for (int d = 0; d < LINK_DESCRIPTORS; d++)
            polled[used++] = (struct pollfd){.fd = descriptors[d], .events = POLLIN};
    }
    struct timespec limit = clock_timespec(timeout);
    bool failed = ppoll(polled, used, &limit, NULL) < 0;
    for (size_t i = 0; i < count; i++)
        others[i].revents = (short)(failed ? 0 : polled[i].revents);
}

static bool all_links(const struct live *live, bool (*test)(const struct link *))
{
    for (uint32_t i = 0; i < live->connections->len; i++)
        if (!test(((struct connection *)live->connections->pdata[i])->link))
            return false;
    return true;
}

bool live_await(struct live *live)
{
    for (int64_t until = clock_now() + ANSWER_LIMIT + 2 * INSIST_AFTER;
         !all_links(live, link_ready) && clock_now() < until;)
        live_pump(live, MILLISECOND, NULL, 0);
    return all_links(live, link_ready);
}

void live_sync(struct live *live)
{
    for (uint32_t i = 0; i < live->connections->len; i++)
        link_sync(((struct connection *)live->connections->pdata[i])->link);
    live->heard = clock_now();
    for (int64_t asked = live->heard; !all_links(live, link_synced) &&
                                      clock_now() - live->heard < ANSWER_LIMIT &&
                                      clock_now() - asked < 10 * ANSWER_LIMIT;)
        live_pump(live, MILLISECOND, NULL, 0);
    live_finish_names(live);
}

void live_finish_names(struct live *live)
{
    live_await_names(live, NAMING_LIMIT);
    namer_hurry(live->namer);
    live_await_names(live, NAMING_LIMIT);
}

bool live_connected(const struct live *live)
{
    return live->connections->len > 0 || !live->scanned;
}

void live_note_outcome(struct live *live, int wait_status)
{
    live_add_record(
        live, &(struct record){
                  .kind = RECORD_OUTCOME,
                  .fields = OUTCOME_FIELDS,
                  .field = {[OUTCOME_CODE] =
                                WIFEXITED(wait_status) ? (uint64_t)WEXITSTATUS(wait_status) : 0,
                            [OUTCOME_SIGNAL] =
                                WIFSIGNALED(wait_status) ? (uint64_t)WTERMSIG(wait_status) : 0}});
}
