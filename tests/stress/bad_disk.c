/*
 * Preloaded, it makes the disk fail under a trace. It counts the steps of writing traces: opening,
 * each part of the text, closing, linking and renaming. From step BAD_DISK_AT on they fail with
 * BAD_DISK_ERRNO; without that, the process gets SIGKILL there.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_int draft = -1;
static atomic_long steps;
static atomic_bool is_half_written;

static long setting(const char *name)
{
    const char *value = getenv(name);

    return value ? strtol(value, NULL, 10) : 0;
}

static bool step_fails(void)
{
    if (++steps < setting("BAD_DISK_AT"))
        return false;
    errno = (int)setting("BAD_DISK_ERRNO");
    if (!errno)
        raise(SIGKILL);
    return true;
}

static bool is_trace(const char *path)
{
    const char *slash = strrchr(path, '/');

    return strstr(slash ? slash : path, "cudaguard-") != NULL;
}

int open(const char *file, int oflag, ...)
{
    bool is_draft = (oflag & O_CREAT) && is_trace(file);
    va_list arguments;

    va_start(arguments, oflag);
    int mode = oflag & O_CREAT ? va_arg(arguments, int) : 0;
    va_end(arguments);
    if (is_draft && step_fails())
        return -1;

    int fd = openat(AT_FDCWD, file, oflag, mode);
    if (is_draft) {
        draft = fd;
        is_half_written = false;
    }
    return fd;
}

ssize_t write(int fd, const void *buf, size_t n)
{
    if (fd == draft && step_fails())
        return -1;
    if (fd == draft && !atomic_exchange(&is_half_written, true))
        n = (n + 1) / 2;
    return syscall(SYS_write, fd, buf, n);
}

/* A network file system may report a full disk only now. */
int close(int fd)
{
    bool was_draft = atomic_compare_exchange_strong(&draft, &(int){fd}, -1);
    int result = (int)syscall(SYS_close, fd);

    return was_draft && step_fails() ? -1 : result;
}

int link(const char *from, const char *to)
{
    return is_trace(to) && step_fails() ? -1 : linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

int rename(const char *old, const char *new)
{
    return is_trace(new) && step_fails() ? -1 : renameat(AT_FDCWD, old, AT_FDCWD, new);
}
