/* Which contexts have an arena. Thread-safe; hold no lock, except for listing them. */
#ifndef CG_FENCE_ARENA_H
#define CG_FENCE_ARENA_H

#include "preload/fence/slot.h"

/* The first of all, ended ones too. */
struct cg_arena *cg_arenas(void);

/* That of the calling thread's context, made if need be. NULL if there can be none. */
struct cg_arena *cg_arena_current(void);

/* After the driver has destroyed or reset a context: unmaps its buffers. */
void cg_arena_end(CUcontext context);

#endif
