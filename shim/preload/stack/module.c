#include "preload/stack/module.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "preload/host/loader.h"

#define SMALLEST_PAGE 4096
#define HINT_COUNT 1024

/* glibc's struct dl_find_object, which the headers of versions before 2.35 lack. */
struct found_object {
    uint64_t flags;
    uintptr_t start;
    uintptr_t end;
    const struct link_map *link_map;
    uint64_t unused[12];
};

typedef int (*find_object_fn)(uintptr_t address, struct found_object *found);

struct search {
    uintptr_t address;
    struct cg_module module;
};

static _Atomic(find_object_fn) find_object;
static _Atomic(struct cg_module *) modules[CG_MAX_MODULES + 1];
static _Atomic(struct cg_module *) hints[HINT_COUNT];
static atomic_bool addresses_reused;

void cg_module_start(void)
{
    find_object = (find_object_fn)cg_loader_find(RTLD_DEFAULT, "_dl_find_object", "GLIBC_2.35");
}

static int read_unloads(struct dl_phdr_info *object, size_t size, void *unloads)
{
    (void)size;
    *(uint64_t *)unloads = object->dlpi_subs;
    return 1;
}

void cg_module_begin_walk(struct cg_module_walk *walk)
{
    walk->count = 0;
    walk->unloads = 0;
    /* This takes the loader's lock, which _dl_find_object does not, so it is second choice. */
    if (!find_object)
        dl_iterate_phdr(read_unloads, &walk->unloads);
}

static bool holds(const struct cg_module *module, uintptr_t address)
{
    return address - module->start < module->size;
}

/* Whether `module`, which once held the address, is what the loader has there now. */
static bool is_current(const struct cg_module *module, const struct cg_module_walk *walk,
                       const struct found_object *found)
{
    if (!found)
        return module->seen_at_unloads == walk->unloads;
    if (found->link_map->l_addr != module->bias ||
        strcmp(found->link_map->l_name, module->loader_name) != 0)
        return false;

    /* The file may have been rebuilt. Only its first page is sure to be readable. */
    if (module->build_id_address - found->start > SMALLEST_PAGE - sizeof module->build_id)
        return true;
    return memcmp((void *)module->build_id_address, module->build_id, module->build_id_size) == 0;
}

static struct cg_module *find_known(const struct cg_module_walk *walk, uintptr_t address,
                                    const struct found_object *found)
{
    struct cg_module *module;

    for (size_t i = 1; i <= CG_MAX_MODULES && (module = modules[i]); i++)
        if (holds(module, address) && is_current(module, walk, found))
            return module;
    return NULL;
}

static void read_build_id(struct cg_module *module, const Elf64_Phdr *segment)
{
    const char *notes = (const char *)(module->bias + segment->p_vaddr);
    size_t unit = segment->p_align == 8 ? 8 : 4;
    Elf64_Nhdr note;

    for (size_t at = 0; at + sizeof note <= segment->p_filesz;) {
        memcpy(&note, notes + at, sizeof note);

        size_t content = CG_ROUND_UP(at + sizeof note + note.n_namesz, unit);
        if (content + note.n_descsz > segment->p_filesz)
            return;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
            memcmp(notes + at + sizeof note, "GNU", sizeof "GNU") == 0) {
            module->build_id_address = (uintptr_t)notes + content;
            module->build_id_size = CG_MIN(note.n_descsz, sizeof module->build_id);
            memcpy(module->build_id, notes + content, module->build_id_size);
        }
        at = CG_ROUND_UP(content + note.n_descsz, unit);
    }
}

static int describe_if_holder(struct dl_phdr_info *object, size_t size, void *context)
{
    struct search *search = context;
    struct cg_module *module = &search->module;
    uintptr_t start = UINTPTR_MAX, end = 0;
    bool is_holder = false;

    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        uintptr_t address = object->dlpi_addr + segment->p_vaddr;

        if (segment->p_type != PT_LOAD)
            continue;
        start = CG_MIN(start, address);
        end = CG_MAX(end, address + segment->p_memsz);
        is_holder |= search->address - address < segment->p_memsz;
    }
    if (!is_holder)
        return 0;

    module->start = start;
    module->size = end - start;
    module->bias = object->dlpi_addr;
    module->loader_name = object->dlpi_name;
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_NOTE)
            read_build_id(module, &object->dlpi_phdr[i]);
    return 1;
}

/* The kernel knows the real path even after a change of directory, or a start through ld.so. */
static char *mapped_path(uintptr_t address)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL, *path = NULL;
    size_t capacity = 0;

    if (!maps)
        return NULL;
    while (!path && getline(&line, &capacity, maps) > 0) {
        char *rest;
        uintptr_t start = strtoumax(line, &rest, 16);
        uintptr_t end = strtoumax(rest + 1, &rest, 16);
        char *name = strchr(rest, '/');

        if (address < start || address >= end || !name)
            continue;
        char *deleted = strstr(name, " (deleted)\n");
        path = strndup(name, deleted ? (size_t)(deleted - name) : strcspn(name, "\n"));
    }
    free(line);
    fclose(maps);
    return path;
}

static struct cg_module *make_entry(const struct cg_module *loaded)
{
    char *real_path = loaded->loader_name[0] == '/' ? NULL : mapped_path(loaded->start);
    const char *path = real_path ? real_path : loaded->loader_name;
    struct cg_module *module =
        malloc(sizeof *module + strlen(loaded->loader_name) + strlen(path) + 2);

    if (module) {
        char *loader_name = (char *)(module + 1);
        char *own_path = stpcpy(loader_name, loaded->loader_name) + 1;

        memcpy(module, loaded, sizeof *module);
        memcpy(own_path, path, strlen(path) + 1);
        module->loader_name = loader_name;
        module->path = own_path;
        module->file_name = basename(own_path);
        module->stamp = cg_stamp_of(own_path);
    }
    free(real_path);
    return module;
}

static bool is_same(const struct cg_module *a, const struct cg_module *b)
{
    return a->start == b->start && a->size == b->size &&
           strcmp(a->loader_name, b->loader_name) == 0 &&
           memcmp(a->build_id, b->build_id, sizeof a->build_id) == 0;
}

static struct cg_module *find_or_add(const struct cg_module *loaded)
{
    struct cg_module *fresh = NULL;

    for (unsigned number = 1; number <= CG_MAX_MODULES; number++) {
        struct cg_module *known = modules[number];

        if (!known) {
            if (!fresh && !(fresh = make_entry(loaded)))
                return NULL;
            fresh->number = number;
            if (atomic_compare_exchange_strong(&modules[number], &known, fresh))
                return fresh;
        }
        if (is_same(known, loaded)) {
            free(fresh);
            return known;
        }
        if (holds(known, loaded->start) || holds(loaded, known->start))
            addresses_reused = true;
    }
    free(fresh);
    return NULL;
}

static struct cg_module *ask_loader(const struct cg_module_walk *walk, uintptr_t address)
{
    struct search search = {.address = address};

    if (!dl_iterate_phdr(describe_if_holder, &search))
        return NULL;

    struct cg_module *module = find_or_add(&search.module);
    if (module)
        module->seen_at_unloads = walk->unloads;
    return module;
}

static const struct cg_module *identify(const struct cg_module_walk *walk, uintptr_t address)
{
    find_object_fn find = find_object;
    struct found_object object;
    const struct found_object *found = find ? &object : NULL;

    if (find && find(address, &object) != 0)
        return NULL;

    _Atomic(struct cg_module *) *hint = &hints[address / SMALLEST_PAGE % HINT_COUNT];
    struct cg_module *module = *hint;
    if (module && holds(module, address) && is_current(module, walk, found))
        return module;

    module = find_known(walk, address, found);
    if (!module)
        module = ask_loader(walk, address);
    *hint = module;
    return module;
}

const struct cg_module *cg_module_at(struct cg_module_walk *walk, uintptr_t address)
{
    for (size_t i = walk->count; i-- > 0;)
        if (holds(walk->met[i], address))
            return walk->met[i];

    const struct cg_module *module = identify(walk, address);
    if (module && walk->count < CG_COUNT(walk->met))
        walk->met[walk->count++] = module;
    return module;
}

const struct cg_module *cg_module_numbered(unsigned number)
{
    return number <= CG_MAX_MODULES ? modules[number] : NULL;
}

bool cg_module_addresses_were_reused(void)
{
    return addresses_reused;
}
