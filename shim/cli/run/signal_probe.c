#include "cli/run/signal_probe.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NAME "signal-witness"

/* For senders that go through the processes one by one, as Slurm and systemd do. */
#define GRACE_NANOSECONDS 20000000

/* Whoever signals cudaguard by its name or its command line must not hit the probe too. */
static void change_name(void)
{
    FILE *arguments = fopen("/proc/self/cmdline", "re");
    size_t size = 0;

    prctl(PR_SET_NAME, NAME);
    if (!arguments)
        return;
    while (getc(arguments) != EOF)
        size++;
    fclose(arguments);
    if (size)
        strncpy(program_invocation_name, NAME, size - 1);
}

static _Noreturn void answer(int socket)
{
    int signal;

    while (read(socket, &signal, sizeof signal) == sizeof signal) {
        sigset_t only;

        sigemptyset(&only);
        sigaddset(&only, signal);

        bool got = sigtimedwait(&only, NULL, &(struct timespec){0, GRACE_NANOSECONDS}) == signal;
        send(socket, &got, sizeof got, MSG_NOSIGNAL);
    }
    _exit(0);
}

struct cg_signal_probe cg_signal_probe_start(void)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return (struct cg_signal_probe){-1, -1};

    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        change_name();
        answer(ends[1]);
    }
    close(ends[1]);
    return (struct cg_signal_probe){pid, ends[0]};
}

bool cg_signal_probe_got(struct cg_signal_probe probe, int signal)
{
    bool got = false;

    return send(probe.socket, &signal, sizeof signal, MSG_NOSIGNAL) > 0 &&
           read(probe.socket, &got, sizeof got) > 0 && got;
}

void cg_signal_probe_stop(struct cg_signal_probe probe)
{
    close(probe.socket);
    if (probe.pid > 0)
        waitpid(probe.pid, NULL, 0);
}
