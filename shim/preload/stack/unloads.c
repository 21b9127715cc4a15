#include "preload/stack/unloads.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>

#include "preload/host/loader.h"

typedef int (*dlclose_fn)(void *handle);

static _Atomic uint64_t begun;
static _Atomic uint64_t ended;

/* Unlike dlopen and dlsym, it does not care who calls it. */
__attribute__((visibility("default"))) int dlclose(void *handle)
{
    static _Atomic(dlclose_fn) next;

    if (!next) {
        int saved_errno = errno;

        next = (dlclose_fn)cg_loader_find(RTLD_NEXT, "dlclose", NULL);
        errno = saved_errno;
    }
    begun++;
    int result = (*next)(handle);
    ended++;
    return result;
}

uint64_t cg_unloads_stamp(void)
{
    uint64_t count = ended;

    return count == begun ? count + 1 : 0;
}
