#include "tui/environment.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "transport/layer.h"
#include "tui/install.h"

#define JOB_PLACEHOLDER "0000000000000000:0000000000"
#define NVTX_VARIABLE "NVTX_INJECTION64_PATH"

bool environment_check(void)
{
    struct settings settings;
    char error[SETTING_ERROR_SIZE];
    if (settings_from_environment(&settings, error))
        return true;
    complain("%s", error);
    return false;
}

static char **append_to_list(char **environment, const char *variable, const char *item)
{
    const char *before = g_environ_getenv(environment, variable);
    g_autofree char *list =
        before && *before ? g_strconcat(before, ":", item, NULL) : g_strdup(item);
    return g_environ_setenv(environment, variable, list, true);
}

/* Ahead of any allocator that is preloaded too, which it then calls. */
static char **preload_module(char **environment, const char *name)
{
    g_autofree char *module = install_path(name);
    const char *before = g_environ_getenv(environment, "LD_PRELOAD");
    g_autofree char *list = g_strconcat(module, ":", before, NULL);
    return g_environ_setenv(environment, "LD_PRELOAD", list, true);
}

static char **add_cuda_module(char **environment)
{
    g_autofree char *module = install_path(CUDA_MODULE);
    const char *other = g_environ_getenv(environment, CUDA_VARIABLE);
    if (other && *other && strcmp(other, module) != 0)
        complain("GPU tracing steps aside: " CUDA_VARIABLE " already names %s", other);
    else if (g_file_test(module, G_FILE_TEST_EXISTS))
        return g_environ_setenv(environment, CUDA_VARIABLE, module, true);
    else if (g_file_test("/dev/nvidiactl", G_FILE_TEST_EXISTS))
        complain("no GPU tracing: this zonetop was built without the CUDA Toolkit");
    return environment;
}

static char **add_settings(char **environment, const struct options *options, bool recording)
{
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        const struct setting *setting = &setting_table[id];
        char value[SETTING_TEXT_SIZE];
        setting_format(id, options->settings.value[id], value);
        if (options->given[id])
            environment = g_environ_setenv(environment, setting->variable, value, true);
        else if (recording && setting->when_recording)
            environment =
                g_environ_setenv(environment, setting->variable, setting->when_recording, false);
    }
    return environment;
}

char **environment_build(const struct options *options, const struct discovery *discovery,
                         bool recording)
{
    g_autofree char *client = install_path(SONAME);
    if (access(client, R_OK)) {
        complain("cannot read %s: %s", client, g_strerror(errno));
        return NULL;
    }
    char **environment = g_environ_setenv(g_get_environ(), JOB_VARIABLE, JOB_PLACEHOLDER, true);
    environment = g_environ_setenv(environment, FOLDER_VARIABLE, discovery->path, true);
    /* LD_PRELOAD cannot name such a path. Zones and CUDA work bring the client in by themselves. */
    if (!strpbrk(client, " :")) {
        environment = append_to_list(environment, "LD_PRELOAD", client);
        if (options->track_locks)
            environment = preload_module(environment, "zonetop/libzonetop-locks.so");
        if (options->track_memory)
            environment = preload_module(environment, "zonetop/libzonetop-memory.so");
        /* AddressSanitizer aborts a program unless told that a preloaded library is harmless. */
        environment = append_to_list(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
    } else if (options->track_locks || options->track_memory) {
        complain("--locks and --memory need zonetop to be installed under a path with no space or "
                 "colon");
        g_strfreev(environment);
        return NULL;
    }
    environment = g_environ_setenv(environment, NVTX_VARIABLE, client, false);
    g_autofree char *libraries = g_path_get_dirname(client);
    g_autofree char *layers = layer_search_path(libraries);
    if (layers)
        environment = g_environ_setenv(environment, LAYER_VARIABLE, layers, true);
    return add_settings(add_cuda_module(environment), options, recording);
}

static bool try_perf(void)
{
    struct perf_event_attr wanted = {.type = PERF_TYPE_SOFTWARE,
                                     .size = sizeof wanted,
                                     .config = PERF_COUNT_SW_TASK_CLOCK,
                                     .disabled = 1,
                                     .exclude_kernel = 1,
                                     .exclude_hv = 1};
    return close((int)syscall(SYS_perf_event_open, &wanted, 0, -1, -1, 0)) == 0;
}

/* A filter of system calls may kill rather than refuse. The child sends no SIGCHLD. */
static bool perf_allowed(void)
{
    if (!prctl(PR_GET_SECCOMP))
        return try_perf();
    int status = 1;
    pid_t child = (pid_t)syscall(SYS_clone, 0, NULL, NULL, NULL, NULL);
    if (!child)
        _exit(prctl(PR_SET_DUMPABLE, 0) || !try_perf());
    return child > 0 && waitpid(child, &status, __WALL) == child && status == 0;
}

char **environment_add_sampling(char **environment, pid_t publisher)
{
    g_autofree char *pid = g_strdup_printf("%d", publisher);
    environment = g_environ_setenv(environment, READER_VARIABLE, pid, true);
    return perf_allowed() ? environment : g_environ_setenv(environment, TIMERS_VARIABLE, "1", true);
}

int environment_exec(char **environment, uint64_t job, char *const *program)
{
    snprintf((char *)g_environ_getenv(environment, JOB_VARIABLE), sizeof JOB_PLACEHOLDER,
             "%" PRIx64 ":%u", job, (unsigned)getpid());
    execvpe(program[0], program, environment);
    return errno;
}

int environment_exec_failed(const char *program, int error)
{
    complain("cannot run %s: %s", program, g_strerror(error));
    return error == ENOENT ? 127 : 126;
}
