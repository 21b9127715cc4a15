/* Tidying up after a thread that ends. */
#ifndef CG_HOST_THREAD_EXIT_H
#define CG_HOST_THREAD_EXIT_H

#include <stdatomic.h>

/* Static, and starts with only `run` set. */
struct cg_thread_exit {
    void (*run)(void *value);
    atomic_uint key; /* counted from 1 */
};

/* Has `run` called with `value`, which is not NULL, when the calling thread ends. */
void cg_thread_exit_arm(struct cg_thread_exit *hook, void *value);

#endif
