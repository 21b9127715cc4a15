/*
 * The function that a caller would have reached, had the shim not exported its name. For libraries
 * whose symbols carry no version: they may be loaded RTLD_LOCAL, and more than once.
 */
#ifndef CG_HOST_NEXT_SYMBOL_H
#define CG_HOST_NEXT_SYMBOL_H

#include <stdatomic.h>
#include <stdint.h>

/* Visible to the linker only: the version script makes these names local again. */
#define CG_WRAPPER __attribute__((visibility("default")))

/* With one @ the version is not the default: linked calls bind to it, but dlsym passes it over. */
#define CG_EXPORT(wrapper, versioned_name) __asm__(".symver " #wrapper ", " versioned_name);

/* Callers from `start` to `start + span` lie in one module, which is kept loaded. */
struct cg_route {
    struct cg_route *next;
    uintptr_t start;
    uintptr_t span;
    void *function;
};

/* Starts with only its name set. */
struct cg_next_symbol {
    const char *name;
    struct cg_route *_Atomic routes;
};

/* Enters the loader. */
void *cg_next_symbol_search(struct cg_next_symbol *symbol, const void *caller);

/* `caller` is a return address. NULL if no library has the function. Hold no shim lock. */
static inline void *cg_next_symbol(struct cg_next_symbol *symbol, const void *caller)
{
    const struct cg_route *route = atomic_load_explicit(&symbol->routes, memory_order_acquire);

    while (route && (uintptr_t)caller - route->start > route->span)
        route = route->next;
    return route ? route->function : cg_next_symbol_search(symbol, caller);
}

#endif
