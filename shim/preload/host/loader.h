/*
 * The shim's own use of the dynamic loader. The shim exports dlsym, so it must never call that
 * name itself. These functions leave no dlerror() behind. Call them with no shim lock held:
 * a library's constructor may call CUDA while it holds the loader's lock.
 */
#ifndef CG_HOST_LOADER_H
#define CG_HOST_LOADER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef void *(*cg_dlsym_fn)(void *handle, const char *name);

/* The dlsym that the program would have called without the shim. */
cg_dlsym_fn cg_loader_next_dlsym(void);

/* Looks a symbol up under `version`, or under its default version if that is NULL. */
void *cg_loader_find(void *handle, const char *name, const char *version);

/* A handle on a library that is already loaded, or NULL. The caller may dlclose it. */
void *cg_loader_open_loaded(const char *name);

/* Looks a symbol up in a loaded library and those that it needs. The shim's own does not count. */
void *cg_loader_find_from(const char *library, const char *name, const char *version);

/* The same in each loaded library, until one has it. */
void *cg_loader_find_anywhere(const char *name, const char *version);

/* Looks a symbol up in the loaded library at `path` alone, and not in those that it needs. */
void *cg_loader_find_own(const char *path, const char *name);

/* The path of the loaded object that holds `address`, or NULL. */
const char *cg_loader_path_of(const void *address);

/* Keeps the object that holds `address` from ever being unloaded. */
void cg_loader_pin(const void *address);

/* Whether `address` lies in the shim's own code or data. */
bool cg_loader_is_own(const void *address);

/* The path of a file in `cudaguard-libs/` beside the shim. */
void cg_loader_private_path(char *path, size_t size, const char *name);

/*
 * Loads a library outside the program's symbol scope, for good: the copy in `cudaguard-libs/`
 * beside the shim, or else the system's. NULL if there is neither.
 */
void *cg_loader_open_private(const char *soname);

/*
 * Counts calls of dlclose, since asking the loader takes its lock. 0 while one is under way.
 * Otherwise, as long as it stays the same, nothing has been unloaded, except through glibc's own
 * dlclose: from glibc, a handle on it, or a deep-bound library.
 */
uint64_t cg_unloads_stamp(void);

#endif
