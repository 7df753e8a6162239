#include "trace/namer.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "trace/symbols.h"

/* Files that are kept open. */
#define FILE_COUNT_LIMIT 256

struct question {
    uint64_t stamp;
    uint64_t address;
    uint32_t pid;
    size_t path_length;
    GString *text; /* the path, and then the answer */
};

/* The thread may outlive the trace, if it is deep in a file when we are done. */
struct namer {
    GAsyncQueue *questions;
    GAsyncQueue *answers;
    _Atomic bool hurried;
    _Atomic bool dismissed;

    bool started;
    uint32_t asked; /* spots */
    uint32_t awaited;
    struct question *last;
    struct record record;
};

static void question_free(void *data)
{
    struct question *question = data;
    g_string_free(question->text, true);
    g_free(question);
}

static void clear(void *data)
{
    struct namer *namer = data;
    g_async_queue_unref(namer->questions);
    g_async_queue_unref(namer->answers);
    g_clear_pointer(&namer->last, question_free);
}

static void *run(void *data)
{
    struct namer *namer = data;
    GHashTable *files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)symbols_close);
    for (struct question *question;
         !namer->dismissed && (question = g_async_queue_pop(namer->questions));) {
        g_autofree char *key =
            g_strdup_printf("%" PRIx64 " %s", question->stamp, question->text->str);
        void *symbols = NULL;
        if (!g_hash_table_lookup_extended(files, key, NULL, &symbols)) {
            if (g_hash_table_size(files) == FILE_COUNT_LIMIT)
                g_hash_table_remove_all(files);
            symbols = symbols_open(question->text->str, question->stamp, question->pid);
            g_hash_table_insert(files, g_steal_pointer(&key), symbols);
        }
        if (symbols)
            symbols_describe(symbols, question->address, namer->hurried, question->text);
        g_async_queue_push(namer->answers, question);
    }
    g_hash_table_unref(files);
    g_atomic_rc_box_release_full(namer, clear);
    return NULL;
}

struct namer *namer_new(void)
{
    struct namer *namer = g_atomic_rc_box_new0(struct namer);
    namer->questions = g_async_queue_new_full(question_free);
    namer->answers = g_async_queue_new_full(question_free);
    return namer;
}

static void push(struct namer *namer, struct question question)
{
    question.path_length = question.text->len;
    g_async_queue_push(namer->questions, g_memdup2(&question, sizeof question));
}

void namer_free(struct namer *namer)
{
    namer->dismissed = true;
    push(namer, (struct question){.text = g_string_new(NULL)}); /* to wake it */
    g_atomic_rc_box_release_full(namer, clear);
}

void namer_ask(struct namer *namer, const struct trace *trace)
{
    const struct stacks *stacks = &trace->stacks;
    for (; namer->asked < stacks->spots.items->len; namer->asked++) {
        const struct spot *spot = stacks_spot_at(stacks, namer->asked);
        const struct unit *unit = stacks_unit_at(stacks, spot->unit);
        if (spot->unit < CODE_FIRST || unit->kind == CODE_PYTHON || !unit->stamp)
            continue;
        if (!namer->started) {
            g_unsetenv("DEBUGINFOD_URLS"); /* or libdw would fetch files from the network */
            g_thread_unref(g_thread_new("zonetop-names", run, g_atomic_rc_box_acquire(namer)));
            namer->started = true;
        }
        push(namer, (struct question){unit->stamp, spot->offset, unit->pid, 0,
                                      g_string_new(trace_name(trace, unit->file)->text)});
        namer->awaited++;
    }
}

const struct record *namer_answer(struct namer *namer, int64_t until)
{
    while (namer->awaited) {
        g_clear_pointer(&namer->last, question_free);
        const struct question *answer = namer->last = g_async_queue_timeout_pop(
            namer->answers, (guint64)MAX(until - clock_now(), 0) / MICROSECOND);
        if (!answer)
            break;
        namer->awaited--;
        namer->record =
            (struct record){RECORD_SYMBOL,
                            SYMBOL_FIELDS,
                            {[SYMBOL_STAMP] = answer->stamp, [SYMBOL_ADDRESS] = answer->address},
                            answer->text->str,
                            answer->text->len};
        if (answer->text->len > answer->path_length)
            return &namer->record;
    }
    return NULL;
}

void namer_hurry(struct namer *namer)
{
    namer->hurried = true;
}
