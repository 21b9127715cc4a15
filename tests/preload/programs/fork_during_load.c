/* Forks while the library walks the loader's list for another thread's module. */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/generated/driver.h"

typedef int (*visitor)(struct dl_phdr_info *, size_t, void *);

static CUcontext context;
static _Thread_local bool is_slow;
static atomic_bool may_fork;

static int dawdle(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)info, (void)size, (void)unused;
    may_fork = true;
    usleep(100000);
    return 1;
}

/* A slow thread holds the loader's lock for long enough that a fork is sure to meet it. */
int dl_iterate_phdr(visitor callback, void *data)
{
    static int (*real)(visitor, void *);

    if (!real)
        real = dlsym(RTLD_NEXT, "dl_iterate_phdr");
    if (is_slow)
        real(dawdle, NULL);
    return real(callback, data);
}

static void *load(void *unused)
{
    CUmodule module;

    cuCtxSetCurrent(context);
    is_slow = true;
    cuModuleLoadData(&module, "image");
    return unused;
}

int main(void)
{
    CUmodule module;
    pthread_t thread;
    int status;

    alarm(20);
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuModuleLoadData(&module, "image") || pthread_create(&thread, NULL, load, NULL))
        return 1;
    while (!may_fork)
        usleep(1000);
    if (fork() == 0) {
        alarm(5);
        _exit(!dlopen("libm.so.6", RTLD_NOW));
    }
    wait(&status);
    pthread_join(thread, NULL);
    return status != 0;
}
