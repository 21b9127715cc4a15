/* Ends, in the way that argv[1] names, with a kernel still running. */
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/generated/driver.h"

static const char *way;

static bool is(const char *name)
{
    return strcmp(way, name) == 0;
}

/* As careless programs do. NOLINTBEGIN(bugprone-signal-handler) */
static void end(int unused)
{
    char *words[] = {"sh", "-c", "exit ${STATUS-$0}", "3", NULL};
    char *variables[] = {"STATUS=4", NULL};

    (void)unused;
    if (is("exit"))
        exit(3);
    if (is("_exit"))
        _exit(3);
    if (is("_Exit"))
        _Exit(3);
    if (is("quick_exit"))
        quick_exit(3);
    if (is("execv"))
        execv("/bin/sh", words);
    if (is("execvp"))
        execvp("sh", words);
    if (is("execve"))
        execve("/bin/sh", words, variables);
    if (is("execvpe"))
        execvpe("sh", words, variables);
    if (is("fexecve"))
        fexecve(open("/bin/sh", O_RDONLY), words, variables);
    if (is("execl"))
        execl("/bin/sh", words[0], words[1], words[2], words[3], NULL);
    if (is("execlp"))
        execlp("sh", words[0], words[1], words[2], words[3], NULL);
    if (is("execle"))
        execle("/bin/sh", words[0], words[1], words[2], words[3], NULL, variables);
    abort();
}
/* NOLINTEND(bugprone-signal-handler) */

static void launch(CUfunction kernel, int code, unsigned microseconds)
{
    cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&code, &microseconds}, NULL);
}

/* argv[2] is "fault", "vfork", or the microseconds after which a signal handler ends it. */
int main(int argc, char **argv)
{
    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    int status = 0;

    if (argc != 3 || cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) ||
        cuCtxSetCurrent(context) || cuModuleLoadData(&module, "image") ||
        cuModuleGetFunction(&kernel, module, "fake_fault"))
        return 1;
    way = argv[1];
    if (strcmp(argv[2], "fault") == 0) {
        launch(kernel, 700, 30000);
        end(0);
    }
    if (strcmp(argv[2], "vfork") == 0) {
        launch(kernel, 0, 30000000);
        /* NOLINTBEGIN(clang-analyzer-*fork) */
        if (!vfork())
            end(0);
        /* NOLINTEND(clang-analyzer-*fork) */
        wait(&status);
        dprintf(STDOUT_FILENO, "%d\n", WEXITSTATUS(status));
        raise(SIGKILL);
    }

    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    /* The fake's own thread starts with the first launch, and must not take the signal. */
    sigprocmask(SIG_BLOCK, &alarm, NULL);
    launch(kernel, 0, 0);
    sigprocmask(SIG_UNBLOCK, &alarm, NULL);
    signal(SIGALRM, end);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = strtol(argv[2], NULL, 10)},
              NULL);
    for (;;)
        launch(kernel, 0, 0);
}
