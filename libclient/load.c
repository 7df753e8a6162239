/* Ties the client to the loading and the end of the program that it is in. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "libclient/backend.h"
#include "libclient/mapping.h"
#include "libclient/modules.h"
#include "libclient/process.h"
#include "libclient/publisher/thread.h"
#include "transport/folder.h"

/* Under the full-screen view, output that was meant for a terminal goes to a file. It should still
 * come a line at a time. */
static void keep_line_buffering(void)
{
    const char *inode = secure_getenv(OUTPUT_VARIABLE);
    struct stat output;
    if (inode && fstat(1, &output) == 0 && S_ISREG(output.st_mode) &&
        output.st_ino == strtoull(inode, NULL, 10))
        setvbuf(stdout, NULL, _IOLBF, 0);
}

/* Linked statically into a plugin, our thread and destructors would outlive a dlclose. */
static void stay_loaded(void)
{
    static const char anchor;
    Dl_info self;
    if (dladdr(&anchor, &self) && !dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
        dlerror();
}

__attribute__((constructor(101))) static void on_load(void)
{
    struct process_guard guard;
    if (!process_lock(&guard))
        return;
    stay_loaded();
    keep_line_buffering();
    thread_allow();
    backend_offer();
    if (process_join() && mapping.header->card.active)
        process_activate(); /* an earlier constructor had zones */
    if (mapping.header)
        modules_notice_rival();
    process_unlock(&guard);
}

/* The lowest priority runs last, after the program's own destructors have had their zones. */
__attribute__((destructor(101))) static void on_unload(void)
{
    process_exit();
}
