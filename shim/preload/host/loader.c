#include "preload/host/loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/loaded.h"
#include "base/shortage.h"
#include "base/util.h"

/* More than a library of ours takes. */
#define LIBRARY_BYTES (4 << 20)

extern char __ehdr_start[] __attribute__((visibility("hidden")));
extern char _end[] __attribute__((visibility("hidden")));

static char own_folder[PATH_MAX];
static _Atomic uint64_t closes_begun;
static _Atomic uint64_t closes_ended;

static void *without_error(void *result)
{
    if (!result)
        dlerror();
    return result;
}

/* At load, because the preload's path may be relative and the program may change directory. */
__attribute__((constructor)) static void find_own_folder(void)
{
    const char *path = cg_loader_path_of(own_folder);

    if (own_folder[0])
        return;
    if (path && realpath(path, own_folder))
        *strrchr(own_folder, '/') = '\0';
    else
        own_folder[0] = '\0';
}

cg_dlsym_fn cg_loader_next_dlsym(void)
{
    static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.17", "GLIBC_2.2.5"};
    static _Atomic(cg_dlsym_fn) cached;
    cg_dlsym_fn found = atomic_load_explicit(&cached, memory_order_relaxed);

    if (CG_LIKELY(found))
        return found;
    for (size_t i = 0; !found && i < CG_COUNT(versions); i++)
        found = (cg_dlsym_fn)without_error(dlvsym(RTLD_NEXT, "dlsym", versions[i]));
    atomic_store_explicit(&cached, found, memory_order_relaxed);
    return found;
}

void *cg_loader_find(void *handle, const char *name, const char *version)
{
    /* Checking the result also rules out a tail call, which would change RTLD_NEXT's caller. */
    return without_error(version ? dlvsym(handle, name, version)
                                 : cg_loader_next_dlsym()(handle, name));
}

/* Unlike dlopen and dlsym, it does not care who calls it. */
__attribute__((visibility("default"))) int dlclose(void *handle)
{
    static int (*_Atomic next)(void *handle);

    if (!next) {
        int saved_errno = errno;

        next = cg_loader_find(RTLD_NEXT, "dlclose", NULL);
        errno = saved_errno;
    }
    closes_begun++;
    int result = (*next)(handle);
    closes_ended++;
    return result;
}

uint64_t cg_unloads_stamp(void)
{
    uint64_t count = closes_ended;

    return count == closes_begun ? count + 1 : 0;
}

void *cg_loader_open_loaded(const char *name)
{
    return without_error(dlopen(name, RTLD_LAZY | RTLD_NOLOAD));
}

void *cg_loader_find_from(const char *library, const char *name, const char *version)
{
    void *handle = cg_loader_open_loaded(library);

    if (!handle)
        return NULL;

    void *found = cg_loader_find(handle, name, version);
    dlclose(handle);
    return cg_loader_is_own(found) ? NULL : found;
}

struct search {
    const char *name;
    const char *version;
    void *found;
};

static bool search_library(const char *path, void *context)
{
    struct search *search = context;

    search->found = cg_loader_find_from(path, search->name, search->version);
    return !search->found;
}

void *cg_loader_find_anywhere(const char *name, const char *version)
{
    struct search search = {name, version, NULL};

    cg_loaded_visit(search_library, &search);
    return search.found;
}

void *cg_loader_find_own(const char *path, const char *name)
{
    void *found = cg_loader_find_from(path, name, NULL);
    const char *holder = found ? cg_loader_path_of(found) : NULL;

    return holder && strcmp(holder, path) == 0 ? found : NULL;
}

const char *cg_loader_path_of(const void *address)
{
    Dl_info info;

    return dladdr(address, &info) ? info.dli_fname : NULL;
}

void cg_loader_pin(const void *address)
{
    const char *path = cg_loader_path_of(address);

    if (path)
        cg_loader_open_loaded(path);
}

bool cg_loader_is_own(const void *address)
{
    return (uintptr_t)address >= (uintptr_t)__ehdr_start && (uintptr_t)address < (uintptr_t)_end;
}

/* The loader keeps the errors of its own mappings to itself. */
static bool has_address_space(void)
{
    void *trial = mmap(NULL, LIBRARY_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    return trial != MAP_FAILED && munmap(trial, LIBRARY_BYTES) == 0;
}

/* A library that could not be loaded for lack of memory must not be reported as missing. */
static void *open_locally(const char *name)
{
    errno = 0;
    void *handle = dlopen(name, RTLD_NOW | RTLD_LOCAL);

    if (!handle && (errno == ENOMEM || !has_address_space()))
        cg_shortage_check(NULL);
    return without_error(handle);
}

void cg_loader_private_path(char *path, size_t size, const char *name)
{
    /* Another library's constructor may use CUDA before ours has run. */
    if (!own_folder[0])
        find_own_folder();
    snprintf(path, size, "%s/cudaguard-libs/%s", own_folder, name);
}

void *cg_loader_open_private(const char *soname)
{
    char path[PATH_MAX + 64];

    cg_loader_private_path(path, sizeof path, soname);

    /* dlopen would expand a $LIB or an $ORIGIN in it. */
    int folder = strchr(path, '$') ? open(own_folder, O_PATH | O_CLOEXEC) : -1;
    if (folder >= 0)
        snprintf(path, sizeof path, "/proc/self/fd/%d/cudaguard-libs/%s", folder, soname);

    void *handle = open_locally(path);
    if (folder >= 0)
        close(folder);
    return handle ? handle : open_locally(soname);
}
