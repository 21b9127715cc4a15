/* The shim's own threads. */
#ifndef CG_HOST_THREAD_H
#define CG_HOST_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* Detached, and with all signals blocked, so that it never takes one that is the program's. */
static inline bool cg_thread_start(void *(*run)(void *unused))
{
    pthread_t thread;
    sigset_t all;
    sigset_t before;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool has_started = pthread_create(&thread, NULL, run, NULL) == 0;
    if (has_started)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return has_started;
}

#endif
