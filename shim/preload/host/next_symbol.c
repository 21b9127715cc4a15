#include "preload/host/next_symbol.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>

#include "preload/host/loader.h"

struct extent {
    uintptr_t address;
    uintptr_t start;
    uintptr_t span;
};

static int find_segment(struct dl_phdr_info *module, size_t size, void *context)
{
    struct extent *extent = context;

    (void)size;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;

        if (segment->p_type == PT_LOAD && extent->address - start < segment->p_memsz) {
            extent->start = start;
            extent->span = segment->p_memsz - 1;
            return 1;
        }
    }
    return 0;
}

static void remember(struct cg_next_symbol *symbol, const void *caller, void *function)
{
    struct extent extent = {(uintptr_t)caller, (uintptr_t)caller, 0};
    struct cg_route *route = malloc(sizeof *route);

    if (!route)
        return;
    cg_loader_pin(caller);
    cg_loader_pin(function);
    dl_iterate_phdr(find_segment, &extent);
    *route = (struct cg_route){symbol->routes, extent.start, extent.span, function};
    while (!atomic_compare_exchange_weak(&symbol->routes, &route->next, route))
        continue;
}

void *cg_next_symbol_search(struct cg_next_symbol *symbol, const void *caller)
{
    int saved_errno = errno;
    const char *home = cg_loader_path_of(caller);
    void *function = cg_loader_find(RTLD_NEXT, symbol->name, NULL);

    if (!function && home)
        function = cg_loader_find_from(home, symbol->name, NULL);
    /* After a tail call, the return address is in a module that may not know the library. */
    if (!function)
        function = cg_loader_find_anywhere(symbol->name, NULL);
    if (function)
        remember(symbol, caller, function);
    errno = saved_errno;
    return function;
}
