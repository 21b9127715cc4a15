/*
 * The loaded objects that stacks have passed through. An entry describes one file at one address,
 * and stays for good, so a frame keeps its meaning after the file is unloaded. Takes no lock of
 * its own, and stays true in a forked child.
 */
#ifndef CG_STACK_MODULE_H
#define CG_STACK_MODULE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "trace/stamp.h"

#define CG_MAX_MODULES 8192

struct cg_module {
    uintptr_t start;
    uintptr_t size;
    uintptr_t bias;
    unsigned number;         /* from 1 */
    const char *loader_name; /* as the loader has it: empty for the main program, maybe relative */
    const char *path;
    const char *file_name; /* the last part of `path` */
    struct cg_stamp stamp; /* of the file when it was first met, for one without a build id */
    unsigned char build_id[32];
    size_t build_id_size;
    uintptr_t build_id_address;
    _Atomic uint64_t seen_at_unloads;
};

/* Remembers the modules that one walk over the calling thread's stack has met. */
struct cg_module_walk {
    uint64_t unloads;
    size_t count;
    const struct cg_module *met[32];
};

void cg_module_start(void);
void cg_module_begin_walk(struct cg_module_walk *walk);

/*
 * The module that holds `address`, or NULL. The address must come from the calling thread's stack:
 * that is what keeps its module from being unloaded meanwhile.
 */
const struct cg_module *cg_module_at(struct cg_module_walk *walk, uintptr_t address);

/* NULL for 0, and beyond the last module so far. */
const struct cg_module *cg_module_numbered(unsigned number);

/* Whether one module has ever been met at addresses where another was met before. */
bool cg_module_addresses_were_reused(void);

#endif
