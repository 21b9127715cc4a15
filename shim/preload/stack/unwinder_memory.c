#include "preload/stack/unwinder_memory.h"

#include "preload/host/loader.h"
#include "preload/host/lock.h"
#include "preload/host/peek.h"
#include "preload/host/process.h"

#define UNW_EINVAL 8

typedef int (*access_fn)(void *space, uintptr_t address, uintptr_t *value, int is_write, void *arg);

/* The start of libunwind's unw_accessors_t. */
struct accessors {
    void *others[3];
    _Atomic(access_fn) access_memory;
};

static _Atomic(access_fn) own_access;
static CG_THREAD_STATE bool is_in_use;

static int access_memory(void *space, uintptr_t address, uintptr_t *value, int is_write, void *arg)
{
    if (!is_in_use || is_write)
        return (*own_access)(space, address, value, is_write, arg);
    return cg_peek(value, address, sizeof *value) ? 0 : -UNW_EINVAL;
}

void cg_unwinder_memory_start(void *libunwind)
{
    static CG_PROCESS_STATE struct cg_lock_UNWINDER_SETUP lock;
    void *const *space = cg_loader_find(libunwind, "_UL" CG_ARCHITECTURE "_local_addr_space", NULL);
    struct accessors *(*accessors_of)(void *space) =
        cg_loader_find(libunwind, "_U" CG_ARCHITECTURE "_get_accessors", NULL);

    if (!space || !accessors_of)
        return;
    /* This also sets the library up, which is not safe on two threads at once. */
    CG_HOLD(&lock);
    struct accessors *accessors = accessors_of(*space);
    if (!own_access) {
        own_access = accessors->access_memory;
        accessors->access_memory = access_memory;
    }
}

void cg_unwinder_memory_use(bool is_on)
{
    is_in_use = is_on;
}
