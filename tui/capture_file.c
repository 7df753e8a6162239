#include "tui/capture_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "tui/text.h"

static const char *first_variable(const char *const *names, const char *otherwise)
{
    for (; *names; names++)
        if (g_getenv(*names))
            return g_getenv(*names);
    return otherwise;
}

char *capture_file_name(const char *pattern)
{
    static const char *const ranks[] = {"RANK", "SLURM_PROCID", "OMPI_COMM_WORLD_RANK", "PMI_RANK",
                                        NULL};
    static const char *const jobs[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID",
                                       "TORCHELASTIC_RUN_ID", NULL};
    g_autofree char *pid = g_strdup_printf("%d", getpid());
    struct phrase time = phrase_local_time(clock_read(CLOCK_REALTIME), "%Y%m%d-%H%M%S");
    const char *const values[][2] = {{"{host}", g_get_host_name()},
                                     {"{pid}", pid},
                                     {"{rank}", first_variable(ranks, "0")},
                                     {"{job}", first_variable(jobs, "0")},
                                     {"{time}", time.text}};
    g_autoptr(GString) name = g_string_new(pattern);
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        g_autofree char *value = g_strdelimit(g_strdup(values[i][1]), "/{}", '_');
        g_string_replace(name, values[i][0], value, 0);
    }
    return g_regex_match_simple("\\{[a-z]+\\}", name->str, G_REGEX_RAW, 0) ? NULL
                                                                           : g_strdup(name->str);
}

int capture_file_create(const char *path, bool replace, char **error)
{
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (replace ? O_TRUNC : O_EXCL), 0666);
    if (file < 0)
        *error = errno == EEXIST ? g_strdup_printf("%s exists; --force replaces it", path)
                                 : g_strdup_printf("cannot write %s: %s", path, g_strerror(errno));
    return file;
}
