#include "cli/run/child.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/run/signal_probe.h"

/* What the command is to inherit. */
struct signal_state {
    sigset_t mask;
    struct sigaction on_child;
};

/* The command shares our process group, so job control reaches it without help. */
static void take_signals(sigset_t *taken, struct signal_state *before)
{
    sigfillset(taken);
    sigdelset(taken, SIGTSTP);
    sigdelset(taken, SIGTTIN);
    sigdelset(taken, SIGTTOU);
    sigdelset(taken, SIGCONT);
    sigprocmask(SIG_BLOCK, taken, &before->mask);
    /* Were it ignored, the command's status would be thrown away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &before->on_child);
}

static _Noreturn void become(char **command, const struct signal_state *state, pid_t parent,
                             int error_pipe)
{
    /* SIGKILL cannot be passed on. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        raise(SIGKILL);
    sigaction(SIGCHLD, &state->on_child, NULL);
    sigprocmask(SIG_SETMASK, &state->mask, NULL);
    execvp(command[0], command);

    int error = errno;
    _exit(write(error_pipe, &error, sizeof error) < 0 ? 126 : 127);
}

/* Returns 0 or an errno. */
static int start(char **command, const struct signal_state *state, pid_t *child)
{
    pid_t parent = getpid();
    int error = 0;
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    *child = fork();
    if (*child == 0)
        become(command, state, parent, ends[1]);
    if (*child < 0)
        error = errno;
    close(ends[1]);
    if (read(ends[0], &error, sizeof error) > 0)
        waitpid(*child, NULL, 0);
    close(ends[0]);
    return error;
}

/* As a container's first process we also inherit orphans, which must be reaped. */
static bool has_ended(pid_t child, int *status)
{
    pid_t reaped;

    while ((reaped = waitpid(-1, status, WNOHANG)) > 0)
        if (reaped == child)
            return true;
    return false;
}

static int wait_passing_signals(pid_t child, const sigset_t *taken, struct cg_signal_probe probe)
{
    for (;;) {
        siginfo_t info;
        int signal = sigwaitinfo(taken, &info);
        int status;

        if (signal == SIGCHLD && has_ended(child, &status))
            return status;
        if (signal <= 0 || signal == SIGCHLD)
            continue;

        bool has_it_already = cg_signal_probe_got(probe, signal) && getpgid(child) == getpgrp();
        bool has_sent_it = info.si_code <= SI_USER && info.si_pid == child;
        if (!has_it_already && !has_sent_it)
            kill(child, signal);
    }
}

/* Whoever is at the other end of a pipe must notice when the command closes it. */
static void close_inherited(const char *needed)
{
    DIR *list = opendir("/proc/self/fd");
    struct stat kept = {0};
    struct stat status;

    stat(needed, &kept);
    for (const struct dirent *entry; list && (entry = readdir(list));) {
        int fd = entry->d_name[0] == '.' ? -1 : (int)strtol(entry->d_name, NULL, 10);

        if (fd != STDERR_FILENO && fcntl(fd, F_GETFD) == 0 && fstat(fd, &status) == 0 &&
            (status.st_ino != kept.st_ino || status.st_dev != kept.st_dev))
            close(fd);
    }
    if (list)
        closedir(list);
}

struct cg_ending cg_child_run(char **command, const char *needed)
{
    struct signal_state before;
    sigset_t taken;
    pid_t child = -1;

    take_signals(&taken, &before);

    int error = start(command, &before, &child);
    if (error)
        return (struct cg_ending){.start_error = error, .status = error == ENOENT ? 127 : 126};

    close_inherited(needed);

    /* Second, so that it cannot have seen a signal that came too early for the command. */
    struct cg_signal_probe probe = cg_signal_probe_start();
    int status = wait_passing_signals(child, &taken, probe);
    cg_signal_probe_stop(probe);
    if (WIFSIGNALED(status))
        return (struct cg_ending){.signal = WTERMSIG(status), .status = 128 + WTERMSIG(status)};
    return (struct cg_ending){.status = WEXITSTATUS(status)};
}

void cg_child_imitate_death(int signal)
{
    sigset_t only;

    prctl(PR_SET_DUMPABLE, 0);
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigemptyset(&only);
    sigaddset(&only, signal);
    raise(signal);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
}
