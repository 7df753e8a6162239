/* `zonetop ls`: reads the cards in the runtime folder, and wakes nobody. */
#include "tui/commands.h"
#include "tui/install.h"
#include "tui/text_table.h"

struct listed {
    double pid;
    const char *name;
    const char *state;
    double age;
    const char *notice;
    const char *command;
};

#define LISTED(member) .offset = offsetof(struct listed, member)

static const struct table_column columns[] = {
    {"pid", "PID", VALUE_COUNT, IN_DATA | IN_REPORT, 0, LISTED(pid)},
    {"name", "NAME", VALUE_TEXT, IN_DATA | IN_REPORT, 0, LISTED(name)},
    {"state", "STATE", VALUE_TEXT, IN_DATA | IN_REPORT, 0, LISTED(state)},
    {"age_ns", "AGE", VALUE_TIME, IN_DATA | IN_REPORT, 0, LISTED(age)},
    {"command", "COMMAND", VALUE_TEXT, IN_DATA | IN_REPORT, 0, LISTED(command)},
    {"notice", "", VALUE_TEXT, IN_DATA, 0, LISTED(notice)},
    {0},
};

static const struct table table = {.type = "process", .columns = columns};

static GPtrArray *list_processes(const GArray *found)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) identities = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (uint32_t i = 0; i < found->len; i++) {
        struct found *process = &g_array_index(found, struct found, i);
        struct card *card = &process->card;
        if (!(card->active || (card->leader && process->alive)) ||
            !g_hash_table_add(identities, &card->identity))
            continue;
        struct listed row = {.pid = card->pid,
                             .name = card->name,
                             .state = !process->alive ? "dead"
                                      : card->watched ? "watched"
                                                      : "running",
                             .age = (double)MAX(clock_read(CLOCK_REALTIME) - card->started, 0),
                             .notice = card->notice,
                             .command = card->command};
        g_ptr_array_add(rows, g_memdup2(&row, sizeof row));
        if (*card->notice)
            complain("%s (pid %d): %s", card->name, card->pid, card->notice);
    }
    return rows;
}

int command_ls(const struct options *options)
{
    struct discovery discovery;
    if (!install_open_folder(&discovery, false))
        return EXIT_FAILURE;
    g_autoptr(GArray) found = discovery_list(&discovery);
    g_autoptr(GPtrArray) rows = list_processes(found);
    if (!rows->len)
        complain("no profiled process (looked in %s)", discovery.path);
    if (options->format == FORMAT_JSON) {
        json_t *array = json_array();
        for (uint32_t i = 0; i < rows->len; i++)
            json_array_append_new(array, columns_json(&table, rows->pdata[i], json_object()));
        text_table_print_json(array);
    } else {
        (options->format == FORMAT_CSV ? text_table_print_csv : text_table_print)(&table, rows);
    }
    discovery_close(&discovery);
    return EXIT_SUCCESS;
}
