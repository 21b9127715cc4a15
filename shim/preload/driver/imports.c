#include "preload/driver/imports.h"

#include <dlfcn.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "preload/host/imports.h"
#include "preload/host/loader.h"

struct search {
    const struct link_map *library;
    const char *name;
    void *_Atomic *slot;
    bool is_pending;
    bool is_read_only;
};

static uintptr_t page_of(uintptr_t address)
{
    return address & ~((uintptr_t)getpagesize() - 1);
}

static bool is_read_only(const struct cg_import *import)
{
    uintptr_t page = page_of((uintptr_t)import->slot);

    for (int i = 0; i < import->object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &import->object->dlpi_phdr[i];
        uintptr_t start = import->object->dlpi_addr + segment->p_vaddr;

        if (segment->p_type == PT_GNU_RELRO)
            return page >= page_of(start) && page < page_of(start + segment->p_memsz);
    }
    return false;
}

static bool match_import(const struct cg_import *import, void *context)
{
    struct search *search = context;

    if (strcmp(import->name, search->name) != 0)
        return false;
    search->slot = import->slot;
    search->is_pending = import->is_pending;
    search->is_read_only = is_read_only(import);
    return true;
}

static int search_library(struct dl_phdr_info *object, size_t size, void *context)
{
    struct search *search = context;

    (void)size;
    return object->dlpi_addr == search->library->l_addr &&
           cg_imports_visit(object, match_import, search);
}

static bool store(const struct search *found, void *function)
{
    void *page = (void *)page_of((uintptr_t)found->slot);

    if (found->is_read_only && mprotect(page, 1, PROT_READ | PROT_WRITE) != 0)
        return false;
    *found->slot = function;
    if (found->is_read_only)
        mprotect(page, 1, PROT_READ);
    return true;
}

bool cg_imports_replace(const char *name, void *replacement, void *onward)
{
    /* Never closed: a library that was loaded anew would have its old imports. */
    void *handle = cg_loader_open_loaded("libcuda.so.1");
    struct search search = {.name = name};

    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &search.library) != 0 ||
        !dl_iterate_phdr(search_library, &search))
        return false;

    /* Until its first call it leads to a stub, which would bind it over the replacement. */
    void *target = search.is_pending ? cg_loader_find(RTLD_DEFAULT, name, NULL) : *search.slot;
    if (!target)
        return false;
    memcpy(onward, &target, sizeof target);
    return store(&search, replacement);
}
