#include "preload/driver/imports.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "preload/host/loader.h"

struct library {
    const struct link_map *map;
    uintptr_t end;
    /* The pages that the loader has made read-only. */
    uintptr_t sealed_start;
    uintptr_t sealed_end;
};

static uintptr_t page_of(uintptr_t address)
{
    return address & ~((uintptr_t)getpagesize() - 1);
}

static int measure(struct dl_phdr_info *module, size_t size, void *context)
{
    struct library *library = context;

    (void)size;
    if (module->dlpi_addr != library->map->l_addr)
        return 0;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;

        if (segment->p_type == PT_LOAD)
            library->end = start + segment->p_memsz;
        if (segment->p_type == PT_GNU_RELRO) {
            library->sealed_start = page_of(start);
            library->sealed_end = page_of(start + segment->p_memsz);
        }
    }
    return 1;
}

static uintptr_t dynamic_entry(const struct library *library, int64_t tag)
{
    for (const ElfW(Dyn) *entry = library->map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

static void **find_slot(const struct library *library, int64_t table_tag, int64_t size_tag,
                        const char *name)
{
    const ElfW(Rela) *table = (const ElfW(Rela) *)dynamic_entry(library, table_tag);
    const ElfW(Sym) *symbols = (const ElfW(Sym) *)dynamic_entry(library, DT_SYMTAB);
    const char *names = (const char *)dynamic_entry(library, DT_STRTAB);
    size_t count = dynamic_entry(library, size_tag) / sizeof *table;

    for (size_t i = 0; table && symbols && names && i < count; i++)
        if (strcmp(names + symbols[ELF64_R_SYM(table[i].r_info)].st_name, name) == 0)
            return (void **)(library->map->l_addr + table[i].r_offset);
    return NULL;
}

static bool store(const struct library *library, void **slot, void *function)
{
    uintptr_t page = page_of((uintptr_t)slot);
    bool is_sealed = page >= library->sealed_start && page < library->sealed_end;

    if (is_sealed && mprotect((void *)page, 1, PROT_READ | PROT_WRITE) != 0)
        return false;
    __atomic_store_n(slot, function, __ATOMIC_RELEASE);
    if (is_sealed)
        mprotect((void *)page, 1, PROT_READ);
    return true;
}

bool cg_imports_replace(const char *name, void *replacement, void *onward)
{
    /* Never closed: a library that was loaded anew would have its old imports. */
    void *handle = cg_loader_open_loaded("libcuda.so.1");
    struct library library = {0};

    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &library.map) != 0)
        return false;
    dl_iterate_phdr(measure, &library);

    void **lazy = find_slot(&library, DT_JMPREL, DT_PLTRELSZ, name);
    void **slot = lazy ? lazy : find_slot(&library, DT_RELA, DT_RELASZ, name);
    if (!slot)
        return false;

    void *target = *slot;
    /* Until its first call it leads to a stub, which would bind it over the replacement. */
    if (lazy && (uintptr_t)target >= library.map->l_addr && (uintptr_t)target < library.end)
        target = cg_loader_find(RTLD_DEFAULT, name, NULL);
    if (!target)
        return false;
    memcpy(onward, &target, sizeof target);
    return store(&library, slot, replacement);
}
