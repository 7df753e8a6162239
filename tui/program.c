#include "tui/program.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tui/environment.h"
#include "tui/signals.h"

static int become_program(const struct program *program, char **environment, uint64_t job)
{
    if (program->own_session) {
        setsid();
        if (isatty(STDIN_FILENO))
            dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    }
    if (program->output >= 0)
        dup2(program->output, STDOUT_FILENO);
    if (program->errors_too)
        dup2(program->output, STDERR_FILENO);
    signals_restore();
    return environment_exec(environment, job, program->arguments);
}

int program_start(struct program *program, char **environment, uint64_t job)
{
    /* Orphans come to us, which is how we know when the last of the job has ended. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int report[2];
    pid_t pid = pipe2(report, O_CLOEXEC) ? -1 : fork();
    if (pid < 0)
        return environment_exec_failed(program->arguments[0], errno);
    int error = 0;
    if (pid == 0) {
        error = become_program(program, environment, job);
        _exit(write(report[1], &error, sizeof error) < 0);
    }
    close(report[1]);
    bool failed = read(report[0], &error, sizeof error) > 0;
    close(report[0]);
    if (failed) {
        waitpid(pid, NULL, 0);
        return environment_exec_failed(program->arguments[0], error);
    }
    program->pid = pid;
    return 0;
}

void program_reap(struct program *program)
{
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        if (pid == program->pid) {
            program->wait_status = status;
            program->ended = clock_now();
            signals_dismiss_witness();
        }
    }
    program->descendants = pid == 0;
}

void program_forward(const struct program *program, int signal)
{
    bool had_it = signals_witnessed(signal) && getpgid(program->pid) == getpgrp();
    if (!had_it && !program->ended)
        kill(program->pid, signal);
}

int program_status(const struct program *program)
{
    int status = program->wait_status;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
