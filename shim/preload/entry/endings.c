/*
 * The ways for a program to end without its exit handlers. glibc's own calls between these do not
 * come here, so each needs an export. All may be called in a signal handler, or after vfork.
 */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "preload/call/lifecycle.h"
#include "preload/host/loader.h"

#define EXPORTED __attribute__((visibility("default")))

typedef int exec_fn(const char *file, char *const arguments[], char *const variables[]);

static struct {
    exec_fn *execve;
    exec_fn *execvpe;
    __typeof__(fexecve) *fexecve;
    __attribute__((noreturn)) void (*exit)(int status);
} next;

/* At load, because the loader is out of bounds in those places. */
__attribute__((constructor)) static void find_next(void)
{
    next.execve = cg_loader_find(RTLD_NEXT, "execve", NULL);
    next.execvpe = cg_loader_find(RTLD_NEXT, "execvpe", NULL);
    next.fexecve = cg_loader_find(RTLD_NEXT, "fexecve", NULL);
    next.exit = cg_loader_find(RTLD_NEXT, "_exit", NULL);
}

static void prepare(void)
{
    /* Another library's constructor may run before ours. */
    if (!next.exit)
        find_next();
    cg_lifecycle_leave_suddenly();
}

EXPORTED void _exit(int status)
{
    prepare();
    next.exit(status);
}

EXPORTED void _Exit(int status)
{
    _exit(status);
}

EXPORTED int execve(const char *path, char *const argv[], char *const envp[])
{
    prepare();
    return next.execve(path, argv, envp);
}

EXPORTED int execvpe(const char *file, char *const argv[], char *const envp[])
{
    prepare();
    return next.execvpe(file, argv, envp);
}

EXPORTED int fexecve(int fd, char *const argv[], char *const envp[])
{
    prepare();
    return next.fexecve(fd, argv, envp);
}

EXPORTED int execv(const char *path, char *const argv[])
{
    prepare();
    return next.execve(path, argv, environ);
}

EXPORTED int execvp(const char *file, char *const argv[])
{
    prepare();
    return next.execvpe(file, argv, environ);
}

static int exec_list(exec_fn *const *exec, const char *file, const char *first, va_list rest,
                     bool has_variables)
{
    size_t count = 1;
    va_list counted;

    va_copy(counted, rest);
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);

    char *arguments[count];
    for (size_t i = 0; i < count; i++)
        arguments[i] = i ? va_arg(rest, char *) : (char *)first;
    prepare();
    return (*exec)(file, arguments, has_variables ? va_arg(rest, char **) : environ);
}

#define EXEC_LIST(name, exec, has_variables)                                                       \
    EXPORTED int name(const char *file, const char *arg, ...)                                      \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, arg);                                                                       \
        int result = exec_list(&next.exec, file, arg, rest, has_variables);                        \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
EXEC_LIST(execl, execve, false)
EXEC_LIST(execle, execve, true)
EXEC_LIST(execlp, execvpe, false)
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
