#include "cli/run/child.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/run/signal_probe.h"

struct signal_state {
    sigset_t taken;
    /* What the command is to inherit. */
    sigset_t mask;
    struct sigaction on_child;
};

/* The command shares our process group, so job control reaches it without help. */
static void take_signals(struct signal_state *state)
{
    sigset_t *taken = &state->taken;

    sigfillset(taken);
    sigdelset(taken, SIGTSTP);
    sigdelset(taken, SIGTTIN);
    sigdelset(taken, SIGTTOU);
    sigdelset(taken, SIGCONT);
    sigprocmask(SIG_BLOCK, taken, &state->mask);
    /* Were it ignored, the command's status would be thrown away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &state->on_child);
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

static struct cg_ending ending_of(int status, const sigset_t *received)
{
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;

    return (struct cg_ending){
        .signal = signal,
        .status = signal ? 128 + signal : WEXITSTATUS(status),
        .received = *received,
    };
}

static struct cg_ending wait_passing_signals(pid_t child, const sigset_t *taken,
                                             struct cg_signal_probe probe)
{
    sigset_t received;

    sigemptyset(&received);
    for (;;) {
        siginfo_t info;
        int signal = sigwaitinfo(taken, &info);
        int status;

        if (signal == SIGCHLD && has_ended(child, &status))
            return ending_of(status, &received);
        if (signal <= 0 || signal == SIGCHLD)
            continue;
        sigaddset(&received, signal);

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

/* With `needed` NULL, nothing is closed. */
static struct cg_ending run_once(char **command, const struct signal_state *state,
                                 const char *needed)
{
    pid_t child = -1;
    int error = start(command, state, &child);

    if (error)
        return (struct cg_ending){.start_error = error, .status = error == ENOENT ? 127 : 126};
    if (needed)
        close_inherited(needed);

    /* Second, so that it cannot have seen a signal that came too early for the command. */
    struct cg_signal_probe probe = cg_signal_probe_start();
    struct cg_ending ending = wait_passing_signals(child, &state->taken, probe);
    cg_signal_probe_stop(probe);
    return ending;
}

struct cg_ending cg_child_run(char **command, const char *needed)
{
    struct signal_state state;

    take_signals(&state);
    return run_once(command, &state, needed);
}

struct cg_ending cg_child_run_while(char **command,
                                    bool (*goes_on)(const struct cg_ending *, void *context),
                                    void *context)
{
    struct signal_state state;
    struct cg_ending ending;

    take_signals(&state);
    do
        ending = run_once(command, &state, NULL);
    while (goes_on(&ending, context));
    return ending;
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
