#include "preload/host/thread_exit.h"

#include <pthread.h>

void cg_thread_exit_arm(struct cg_thread_exit *hook, void *value)
{
    unsigned none = 0;
    pthread_key_t fresh;

    /* Threads may race here. A lock could be found taken by a forked child. */
    if (!hook->key && pthread_key_create(&fresh, hook->run) == 0 &&
        !atomic_compare_exchange_strong(&hook->key, &none, fresh + 1))
        pthread_key_delete(fresh);
    if (hook->key)
        pthread_setspecific(hook->key - 1, value);
}
