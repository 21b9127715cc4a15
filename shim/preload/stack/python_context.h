/*
 * Reads one context variable of Python's, without the GIL. Only its own thread can change the
 * context that a thread is in, and the tree that holds the values is immutable.
 */
#ifndef CG_STACK_PYTHON_CONTEXT_H
#define CG_STACK_PYTHON_CONTEXT_H

#include "preload/stack/store.h"

/* Python's objects. The calling thread is in `context`, where `variable` is the bytes `value`. */
struct cg_python_example {
    const void *context;
    const void *variable; /* must never be freed */
    int64_t hash;         /* of the variable */
    const void *value;
};

/* Has the variable read from now on, if reading it gives the example's value. */
bool cg_python_context_follow(const struct cg_python_example *example);

bool cg_python_context_is_followed(void);

/* Its bytes for the calling thread, valid until that runs Python again. Empty if it has none. */
struct cg_store_part cg_python_context_bytes(void);

#endif
