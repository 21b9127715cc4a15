/*
 * The function that a caller would have reached, had the shim not exported its name. For libraries
 * whose symbols carry no version: they may be loaded RTLD_LOCAL, and more than once.
 */
#ifndef CG_HOST_ONWARD_H
#define CG_HOST_ONWARD_H

#include <stdatomic.h>
#include <stdint.h>

/* Callers from `start` to `start + span` lie in one module, which is kept loaded. */
struct cg_route {
    struct cg_route *next;
    uintptr_t start;
    uintptr_t span;
    void *function;
};

/* Starts with only its name set. */
struct cg_onward {
    const char *name;
    struct cg_route *_Atomic routes;
};

/* Enters the loader. */
void *cg_onward_search(struct cg_onward *onward, const void *caller);

/* `caller` is a return address. NULL if no library has the function. Hold no shim lock. */
static inline void *cg_onward(struct cg_onward *onward, const void *caller)
{
    const struct cg_route *route = atomic_load_explicit(&onward->routes, memory_order_acquire);

    while (route && (uintptr_t)caller - route->start > route->span)
        route = route->next;
    return route ? route->function : cg_onward_search(onward, caller);
}

#endif
