#include "explain/code/libdw.h"

#include <dlfcn.h>
#include <stdlib.h>

static struct cg_libdw library;

const struct cg_libdw *cg_libdw(void)
{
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

const char *cg_die_text(Dwarf_Die *die, unsigned name)
{
    return library.dwarf_formstring(library.dwarf_attr_integrate(die, name, &(Dwarf_Attribute){0}));
}

Dwarf_Word cg_die_number(Dwarf_Die *die, unsigned name, Dwarf_Word fallback)
{
    Dwarf_Attribute *attribute = library.dwarf_attr_integrate(die, name, &(Dwarf_Attribute){0});
    Dwarf_Word number;

    return library.dwarf_formudata(attribute, &number) == 0 ? number : fallback;
}
