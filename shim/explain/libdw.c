#include "explain/libdw.h"

#include <dlfcn.h>
#include <stdlib.h>

const struct cg_libdw *cg_libdw(void)
{
    static struct cg_libdw library;
    static bool is_complete;
    void *handle = is_complete ? NULL : dlopen("libdw.so.1", RTLD_NOW);

    if (handle) {
        /* With this set, it would send build ids to servers. */
        unsetenv("DEBUGINFOD_URLS");
        is_complete = true;
#define LOAD(name) is_complete &= (library.name = (__typeof__(name) *)dlsym(handle, #name)) != NULL;
        CG_LIBDW_FUNCTIONS(LOAD)
    }
    return is_complete ? &library : NULL;
}
