/*
 * A child that is cloned without an exit signal is invisible to wait(), but exec gives it SIGCHLD
 * back. So a supervisor, which never execs, stands between. Both share our memory, since copying a
 * large process's page tables is slow. They therefore make raw system calls only, while a thread
 * of ours sleeps and lends them its errno.
 */
#include "preload/host/hidden_child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "preload/host/thread.h"

#define STACK_BYTES (64 << 10)
#define LAST_WAIT CG_SECOND
#define POLL_MILLISECONDS 50
#define UNCHECKED __attribute__((no_sanitize("address", "thread")))

/* The name that sanitizers do not take for a fork. */
int __clone(int (*run)(void *), void *stack, int flags, void *argument, ...);

/* The supervising thread's until it shuts the socket down, an order that TSan cannot see. */
static struct {
    const char *_Atomic path;
    _Atomic int socket;
    _Atomic int64_t deadline;
    _Atomic int error;
} child;

UNCHECKED static int become_child(void *unused)
{
    (void)unused;
    syscall(SYS_dup3, child.socket, CG_HELPER_SOCKET, 0);
    syscall(SYS_fcntl, CG_HELPER_SOCKET, F_SETFD, 0);
    syscall(SYS_fcntl, STDERR_FILENO, F_SETFD, 0);
    syscall(SYS_execve, child.path, (const char *[]){child.path, NULL}, (const char *[]){NULL});
    child.error = errno;
    return 1;
}

UNCHECKED static int supervise(void *stack)
{
    const uint64_t default_action[4] = {0};
    const uint64_t on_end = UINT64_C(1) << (SIGCHLD - 1);

    /* If the program ignores the signal, the child's pid could be reused before it is killed. */
    syscall(SYS_rt_sigaction, SIGCHLD, default_action, NULL, sizeof on_end);

    int pid = __clone(become_child, stack, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
    if (pid < 0) {
        child.error = errno;
        return 1;
    }
    /* Should the program die, its pipes must close, and the child must notice. */
    syscall(CG_SYS_CLOSE_RANGE, 0, ~0U, 0);
    while (syscall(SYS_wait4, pid, NULL, WNOHANG, NULL) == 0) {
        struct timespec now;

        syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
        if (now.tv_sec * CG_SECOND + now.tv_nsec > child.deadline) {
            child.error = ETIMEDOUT;
            syscall(SYS_kill, pid, SIGKILL);
        }
        syscall(SYS_rt_sigtimedwait, &on_end, NULL,
                &(struct timespec){0, POLL_MILLISECONDS * CG_MILLISECOND}, sizeof on_end);
    }
    return 0;
}

static void *run(void *unused)
{
    static _Alignas(16) char stacks[2][STACK_BYTES];
    int pid = __clone(supervise, stacks[0] + STACK_BYTES, CLONE_VM | CLONE_VFORK,
                      stacks[1] + STACK_BYTES);

    if (pid < 0)
        child.error = errno;
    else
        waitpid(pid, NULL, __WCLONE);
    /* A fork of the program's may hold a copy, so closing would not do. */
    shutdown(child.socket, SHUT_RDWR);
    return unused;
}

bool cg_hidden_child_start(const char *path, struct cg_channel *channel)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    channel->socket = ends[0];
    child.path = path;
    child.socket = ends[1];
    child.deadline = channel->deadline;
    child.error = 0;
    if (cg_thread_start(run))
        return true;
    close(ends[0]);
    close(ends[1]);
    errno = EAGAIN;
    return false;
}

int cg_hidden_child_end(struct cg_channel channel)
{
    ssize_t got = 1;

    shutdown(channel.socket, SHUT_WR);
    while (got && cg_now() < channel.deadline + LAST_WAIT) {
        poll(&(struct pollfd){channel.socket, POLLIN, 0}, 1, POLL_MILLISECONDS);
        got = recv(channel.socket, (char[256]){0}, 256, MSG_DONTWAIT);
    }
    close(channel.socket);
    if (!got)
        close(child.socket);
    return got ? ETIMEDOUT : child.error;
}
