#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"

static _Atomic bool distrusts_stderr;

static bool write_loop(int fd, const char *bytes, size_t length)
{
    while (length) {
        ssize_t written = write(fd, bytes, length);

        if (written > 0) {
            bytes += written;
            length -= (size_t)written;
        } else if (written < 0 && errno == EAGAIN) {
            if (poll(&(struct pollfd){fd, POLLOUT, 0}, 1, 1000) == 0)
                return false;
        } else if (written == 0 || errno != EINTR) {
            return false;
        }
    }
    return true;
}

bool cg_write_all(int fd, const char *bytes, size_t length)
{
    sigset_t fatal;
    sigset_t before;

    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);

    bool whole = write_loop(fd, bytes, length);
    int error = errno;
    if (!whole && (error == EPIPE || error == EFBIG))
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return whole;
}

/* The mark names the signal that is the default anyway. */
void cg_stderr_choose(void)
{
    int saved_errno = errno;

    if (fcntl(STDERR_FILENO, F_GETSIG) == 0)
        fcntl(STDERR_FILENO, F_SETSIG, SIGIO);
    errno = saved_errno;
}

void cg_stderr_distrust(void)
{
    distrusts_stderr = true;
}

void cg_stderr_write(const char *bytes, size_t length)
{
    if (!distrusts_stderr || fcntl(STDERR_FILENO, F_GETSIG) != 0 || isatty(STDERR_FILENO))
        cg_write_all(STDERR_FILENO, bytes, length);
}

void cg_say(const char *format, ...)
{
    struct cg_text line = {0};
    va_list arguments;

    cg_text_printf(&line, "cudaguard: ");
    va_start(arguments, format);
    cg_text_printable_vprintf(&line, format, arguments);
    va_end(arguments);
    cg_text_printf(&line, "\n");
    cg_stderr_write(line.data, line.length);
    cg_text_free(&line);
}

void cg_make_folders(const char *path, size_t length)
{
    for (size_t end = 1; end <= length; end++) {
        char *folder = end == length || path[end] == '/' ? strndup(path, end) : NULL;

        if (folder)
            mkdir(folder, 0777);
        free(folder);
    }
}
