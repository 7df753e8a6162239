#include "tui/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/ingest.h"
#include "tui/boards.h"
#include "tui/environment.h"
#include "tui/install.h"
#include "tui/signals.h"

/* How long processes that outlive the program are waited for. A daemon would never end. */
#define STRAGGLER_TIME (2 * SECOND)

int watch_open(struct watch *watch, const struct options *options, bool timeline)
{
    *watch = (struct watch){.options = options,
                            .discovery.folder = -1,
                            .program = {.arguments = options->program, .output = -1},
                            .signals = signals_open()};
    if (options->program && !environment_check())
        return EXIT_USAGE;
    if (options->program)
        signals_start_witness();
    if (!install_open_folder(&watch->discovery, true))
        return EXIT_FAILURE;
    for (char **target = options->operands; *target; target++) {
        g_autofree char *error = discovery_check_target(&watch->discovery, *target);
        if (error) {
            complain("%s", error);
            boards_describe_user(*target);
            return EXIT_FAILURE;
        }
    }
    watch->job = options->program ? folder_new_id() : 0;
    watch->trace = trace_new(options->memory, timeline);
    watch->trace->current->from = clock_now();
    watch->trace->is.epoch = clock_read(CLOCK_REALTIME) - clock_now();
    return 0;
}

bool watch_redirect(struct watch *watch, const char *path)
{
    watch->program.errors_too = true;
    watch->program.output = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (watch->program.output < 0)
        complain("cannot write %s: %s", path, g_strerror(errno));
    return watch->program.output >= 0;
}

/* The Log view is to show output as it is printed, although it goes to a file. */
static char **ask_for_prompt_output(char **environment, int output)
{
    struct stat status;
    if (fstat(output, &status))
        return environment;
    g_autofree char *inode = g_strdup_printf("%" PRIu64, (uint64_t)status.st_ino);
    environment = g_environ_setenv(environment, OUTPUT_VARIABLE, inode, true);
    return g_environ_setenv(environment, "PYTHONUNBUFFERED", "1", false);
}

static int start_program(struct watch *watch, pid_t publisher)
{
    g_auto(GStrv) environment =
        environment_build(watch->options, &watch->discovery, watch->writer != NULL);
    if (!environment)
        return EXIT_FAILURE;
    environment = environment_add_sampling(environment, publisher);
    if (watch->program.own_session)
        environment = ask_for_prompt_output(environment, watch->program.output);
    if (!live_await(watch->live)) {
        complain("%s did not answer; is there room in %s?", watch->discovery.publisher,
                 watch->discovery.path);
        return EXIT_FAILURE;
    }
    return program_start(&watch->program, environment, watch->job);
}

int watch_start(struct watch *watch)
{
    const struct options *options = watch->options;
    pid_t publisher = 0;
    g_autofree char *error =
        watch->job ? discovery_start_publisher(&watch->discovery, watch->job, &publisher) : NULL;
    if (error) {
        complain("%s", error);
        return EXIT_FAILURE;
    }
    watch->live = live_new(&(struct live_options){.discovery = &watch->discovery,
                                                  .trace = watch->trace,
                                                  .writer = watch->writer,
                                                  .job = watch->job,
                                                  .targets = options->operands});
    if (watch->job)
        return start_program(watch, publisher);
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        if (options->given[id])
            live_set(watch->live, (struct assignment){id, options->settings.value[id]});
    if (live_await(watch->live) || !*options->operands)
        return 0;
    complain("cannot watch %s: %s", *options->operands,
             watch->trace->damage ? watch->trace->damage : "it does not answer");
    return EXIT_FAILURE;
}

static void handle_signal(struct watch *watch, int signal)
{
    struct program *program = &watch->program;
    bool ending = signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGTERM;
    bool terminal_lost = signal == SIGHUP && program->own_session;
    if (signal == SIGCHLD && program->pid)
        program_reap(program);
    else if (program->pid && !terminal_lost)
        program_forward(program, signal);
    if (ending && !signals_disowned(signal))
        watch->interrupted = signal;
}

void watch_pump(struct watch *watch, int64_t timeout, struct pollfd *other)
{
    struct pollfd polled[] = {{.fd = watch->signals, .events = POLLIN},
                              other ? *other : (struct pollfd){.fd = -1}};
    if (watch->live) {
        boards_pump(watch);
        live_pump(watch->live, timeout, polled, G_N_ELEMENTS(polled));
    } else {
        poll(polled, G_N_ELEMENTS(polled), (int)(MAX(timeout, 0) / MILLISECOND) + 1);
    }
    if (other)
        other->revents = polled[1].revents;
    /* All are taken before any is handled, or one left pending would swallow its next sending. */
    int arrived[NSIG];
    int count = 0;
    while (polled[0].revents && count < NSIG && (arrived[count] = signals_next()))
        count++;
    for (int i = 0; i < count; i++)
        handle_signal(watch, arrived[i]);
}

bool watch_over(const struct watch *watch)
{
    const struct program *program = &watch->program;
    if (program->pid)
        return program->ended &&
               (!program->descendants || clock_now() - program->ended > STRAGGLER_TIME);
    return !watch->live || (*watch->options->operands && !live_connected(watch->live));
}

void watch_stop(struct watch *watch)
{
    if (!watch->live)
        return;
    (watch->full ? live_finish_names : live_sync)(watch->live);
    if (watch->program.ended)
        live_note_outcome(watch->live, watch->program.wait_status);
    g_clear_pointer(&watch->live, live_free);
}

int watch_wait(struct watch *watch)
{
    while (watch->program.pid && !watch->program.ended)
        watch_pump(watch, SECOND, NULL);
    return watch->program.pid ? program_status(&watch->program) : 0;
}

void watch_close(struct watch *watch)
{
    live_free(watch->live);
    trace_free(watch->trace);
    discovery_close(&watch->discovery);
    signals_dismiss_witness();
}
