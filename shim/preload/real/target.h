/* The real function behind each wrapper. Thread-safe; finding one enters the loader. */
#ifndef CG_REAL_TARGET_H
#define CG_REAL_TARGET_H

#include <stdatomic.h>

#include "api/function.h"

extern void *_Atomic cg_targets[CG_ENTRY_COUNT];

/* Searches the loaded libraries. A miss is not remembered: the library may be loaded later. */
void *cg_target_find(unsigned entry);

/* NULL if no loaded library has it. */
static inline void *cg_target(unsigned entry)
{
    void *target = atomic_load_explicit(&cg_targets[entry], memory_order_acquire);

    return target ? target : cg_target_find(entry);
}

/* Makes `function` the target of a lookup wrapper. False if that already has another. */
bool cg_target_claim(unsigned entry, void *function);

/* The function of this name in a loaded library, or NULL. */
void *cg_target_named(enum cg_library_id library, const char *name);

#endif
