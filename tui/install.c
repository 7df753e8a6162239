#include "tui/install.h"

#include "transport/libraries.h"
#include "tui/text.h"

char *install_path(const char *name)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : ".");
    /* As installed, or else as built. */
    g_autofree char *installed = g_build_filename(folder, LIBDIR_FROM_BINDIR, name, NULL);
    g_autofree char *built = g_build_filename(folder, "..", "lib", name, NULL);
    return g_canonicalize_filename(g_file_test(installed, G_FILE_TEST_EXISTS) ? installed : built,
                                   NULL);
}

bool install_open_folder(struct discovery *discovery, bool sockets)
{
    static char *publisher;
    if (!publisher)
        publisher = install_path("zonetop/zonetop-publisher");
    g_autofree char *error = discovery_open(discovery, publisher);
    if (!error && sockets)
        error = g_strdup(libraries_load_zmq());
    if (error)
        complain("%s", error);
    return !error;
}
