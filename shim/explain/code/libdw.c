#include "explain/code/libdw.h"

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
#define LOAD(name) (library.name = (__typeof__(library.name))dlsym(handle, #name))
#define REQUIRE(name) is_complete &= LOAD(name) != NULL;
        CG_LIBDW_FUNCTIONS(REQUIRE)
        LOAD(dwarf_linecontext);
        LOAD(dwarf_linefunctionname);
    }
    return is_complete ? &library : NULL;
}
