/* `zonetop set`: a lasting change of settings. It does not count as watching. */
#include <poll.h>
#include <stdio.h>

#include "transport/libraries.h"
#include "transport/link.h"
#include "transport/protocol.h"
#include "transport/socket.h"
#include "tui/commands.h"
#include "tui/install.h"

struct answer {
    char *settings;
    char *error;
};

static void on_settings(void *context, const char *lines)
{
    ((struct answer *)context)->settings = g_strdup(lines);
}

static void on_problem(void *context, const char *text)
{
    ((struct answer *)context)->error = g_strdup(text);
}

/* Each try has a link of its own, because a publisher that is just leaving takes the request with
 * it. */
static void try_once(const struct discovery *discovery, void *context, const struct card *card,
                     const char *assignments, struct answer *answer)
{
    struct link_handlers handlers = {
        .context = answer, .settings = on_settings, .problem = on_problem};
    struct link *link = link_open(context, discovery->folder, card->job, &handlers);
    if (!link)
        return;
    link_set(link, card->leader ? 0 : card->id, assignments);
    for (int64_t until = clock_now() + INSIST_AFTER; !link_read(link) && clock_now() < until;)
        poll(NULL, 0, 1);
    link_close(link);
}

static struct answer ask(const struct discovery *discovery, void *context, const struct card *card,
                         const char *assignments)
{
    struct answer answer = {0};
    for (int64_t waited = 0; !answer.settings && !answer.error && waited < ANSWER_LIMIT;
         waited += INSIST_AFTER)
        if (!(answer.error = discovery_summon(discovery, card, waited > 0)))
            try_once(discovery, context, card, assignments, &answer);
    if (!answer.settings && !answer.error)
        answer.error = g_strdup("its publisher does not answer; is the process stopped?");
    return answer;
}

/* Settings are printed once if all the processes agree, and otherwise for each that differs. */
static int set_all(struct discovery *discovery, const char *target, const char *assignments)
{
    int status = EXIT_SUCCESS;
    void *context = libraries.zmq_ctx_new();
    g_autoptr(GArray) list = discovery_list(discovery);
    g_autofree char *printed = NULL;
    for (uint32_t i = 0; i < list->len; i++) {
        const struct found *found = &g_array_index(list, struct found, i);
        if (!found->alive || !discovery_matches(&found->card, target))
            continue;
        struct answer answer = ask(discovery, context, &found->card, assignments);
        if (answer.error) {
            complain("cannot set %s (pid %d): %s", found->card.name, found->card.pid, answer.error);
            status = EXIT_FAILURE;
        } else if (g_strcmp0(printed, answer.settings) != 0) {
            g_autofree char *lines = text_clean(answer.settings, "\n");
            if (printed)
                printf("\npid=%d\n", found->card.pid);
            fputs(lines, stdout);
            g_free(printed);
            printed = g_strdup(answer.settings);
        }
        g_free(answer.settings);
        g_free(answer.error);
    }
    socket_end_context(context);
    return status;
}

int command_set(const struct options *options)
{
    for (char **text = options->operands + 1; *text; text++) {
        char error[SETTING_ERROR_SIZE];
        struct assignment assignment;
        if (!assignment_parse(*text, &assignment, error)) {
            complain("%s", error);
            return EXIT_USAGE;
        }
    }
    g_autofree char *assignments = g_strjoinv(" ", options->operands + 1);
    if (strlen(assignments) > REQUEST_LIMIT / 2) {
        complain("the settings are longer than %d bytes", REQUEST_LIMIT / 2);
        return EXIT_USAGE;
    }
    struct discovery discovery;
    if (!install_open_folder(&discovery, true))
        return EXIT_FAILURE;
    g_autofree char *error = discovery_check_target(&discovery, *options->operands);
    if (error)
        complain("%s", error);
    int status = error ? EXIT_FAILURE : set_all(&discovery, *options->operands, assignments);
    discovery_close(&discovery);
    return status;
}
