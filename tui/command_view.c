/* `zonetop view`: the full-screen views, on captures. */
#include "trace/capture_reader.h"
#include "tui/commands.h"
#include "tui/screen/screen.h"

int command_view(const struct options *options)
{
    if (!screen_usable())
        return command_report(options);
    g_autofree char *error = NULL;
    struct captures *captures = captures_open(options->operands, options->memory, true, &error);
    if (!captures) {
        complain("%s", error);
        return EXIT_FAILURE;
    }
    screen_view(captures_trace(captures), options);
    captures_close(captures);
    return EXIT_SUCCESS;
}
