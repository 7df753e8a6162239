/* `zonetop exec`: becomes the program, which anyone may attach to later. */
#include "tui/commands.h"
#include "tui/environment.h"
#include "tui/install.h"

int command_exec(const struct options *options)
{
    if (!environment_check())
        return EXIT_USAGE;
    struct discovery discovery;
    if (!install_open_folder(&discovery, false))
        return EXIT_FAILURE;
    g_auto(GStrv) environment = environment_build(options, &discovery, false);
    if (!environment)
        return EXIT_FAILURE;
    uint64_t job = folder_new_id();
    /* Without it the program still runs, and the first viewer tries again. */
    pid_t publisher = 0;
    g_autofree char *error = discovery_start_publisher(&discovery, job, &publisher);
    environment = environment_add_sampling(environment, publisher);
    if (error)
        complain("%s", error);
    return environment_exec_failed(options->program[0],
                                   environment_exec(environment, job, options->program));
}
