#include "gpu/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const struct backend *backend;

const struct backend *module_find_client(void)
{
    Dl_info self;
    char path[PATH_MAX];
    void *library = dlopen(SONAME, RTLD_NOW | RTLD_NOLOAD);
    if (!library && dladdr(&backend, &self)) {
        snprintf(path, sizeof path, "%.*s../" SONAME,
                 (int)(basename(self.dli_fname) - self.dli_fname), self.dli_fname);
        library = dlopen(path, RTLD_NOW);
    }
    __typeof__(zt_backend) *ask = library ? dlsym(library, "zt_backend") : NULL;
    const struct backend *client = ask ? ask(NULL) : NULL;
    return client && strcmp(client->version, VERSION) == 0 ? client : NULL;
}

void module_notice(const char *format, ...)
{
    char text[CARD_NOTICE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    backend->notice(text);
}

void module_plot(const char *name, double value)
{
    uint64_t field[PLOT_FIELDS] = {
        [PLOT_SITE] = backend->site(SITE_PLOT, name, "", 0), [PLOT_BITS] = bits_from_double(value)};
    backend->record(RECORD_PLOT, field, PLOT_FIELDS, NULL, 0);
}

uint32_t module_pool(uint32_t device)
{
    char name[16];
    snprintf(name, sizeof name, "GPU%u", device);
    return backend->site(SITE_POOL, name, "", 0);
}

bool module_start_thread(pthread_t *thread, void *(*run)(void *))
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(thread, NULL, run, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

void module_uuid(const uint8_t bytes[16], char text[UUID_TEXT_SIZE])
{
    int used = snprintf(text, UUID_TEXT_SIZE, "GPU");
    for (int i = 0; i < 16; i++)
        used += snprintf(text + used, UUID_TEXT_SIZE - (size_t)used, "%s%02x",
                         i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "", bytes[i]);
}
