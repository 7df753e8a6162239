#include "tui/signals.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "transport/clock.h"

/* A service manager signals the processes of a unit one after another. */
#define WITNESS_PATIENCE (20 * MILLISECOND)

static int descriptor = -1;
static sigset_t original_mask;
static struct sigaction original_child_action;
static pid_t witness;
static int witness_socket = -1;

int signals_open(void)
{
    static const int watched[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGCHLD};
    if (descriptor >= 0)
        return descriptor;
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < sizeof watched / sizeof *watched; i++)
        sigaddset(&set, watched[i]);
    descriptor = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    /* A closed pipe and a file size limit are to be errors of write(). */
    sigaddset(&set, SIGPIPE);
    sigaddset(&set, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &set, &original_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original_child_action);
    return descriptor;
}

int signals_next(void)
{
    struct signalfd_siginfo info;
    return read(descriptor, &info, sizeof info) == sizeof info ? (int)info.ssi_signo : 0;
}

void signals_restore(void)
{
    sigaction(SIGCHLD, &original_child_action, NULL);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
}

bool signals_disowned(int signal)
{
    struct sigaction action;
    return signal == SIGHUP && sigaction(signal, NULL, &action) == 0 &&
           action.sa_handler == SIG_IGN;
}

static void be_witness(int socket)
{
    prctl(PR_SET_NAME, "signal-witness"); /* so that `pkill zonetop` counts as sent to us alone */
    dup2(socket, 0);
    for (int file = 1; file <= socket; file++)
        close(file);
    for (int signal; read(0, &signal, sizeof signal) == sizeof signal;) {
        sigset_t set;
        sigemptyset(&set);
        sigaddset(&set, signal);
        struct timespec patience = clock_timespec(WITNESS_PATIENCE);
        bool seen = sigtimedwait(&set, NULL, &patience) == signal;
        send(0, &seen, sizeof seen, 0);
    }
    _exit(0);
}

void signals_start_witness(void)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair))
        return;
    if ((witness = fork()) == 0)
        be_witness(pair[1]);
    close(pair[1]);
    witness_socket = pair[0];
}

bool signals_witnessed(int signal)
{
    bool seen = false;
    return send(witness_socket, &signal, sizeof signal, 0) > 0 &&
           recv(witness_socket, &seen, sizeof seen, 0) > 0 && seen;
}

void signals_dismiss_witness(void)
{
    if (witness_socket < 0)
        return;
    shutdown(witness_socket, SHUT_RDWR);
    close(witness_socket);
    witness_socket = -1;
    if (witness > 0)
        waitpid(witness, NULL, 0);
}
