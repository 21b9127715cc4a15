#include "preload/fence/arena.h"

#include <stdlib.h>

#include "preload/fence/canary.h"
#include "preload/fence/mapping.h"
#include "preload/fence/retire.h"
#include "preload/fence/table.h"
#include "preload/host/process.h"
#include "preload/real/driver.h"
#include "preload/state/devices.h"
#include "preload/state/limits.h"

static CG_PROCESS_STATE struct cg_arena *_Atomic arenas;

struct cg_arena *cg_arenas(void)
{
    return arenas;
}

static void end_arena(struct cg_arena *arena)
{
    if (!atomic_exchange(&arena->is_alive, false))
        return;
    cg_canaries_end(arena);
    cg_retire_all(arena);
}

static struct cg_arena *find_arena(CUcontext context)
{
    struct cg_arena *arena = arenas;

    while (arena && !(arena->is_alive && arena->context == context))
        arena = arena->next;
    return arena;
}

static struct cg_arena *create_arena(CUcontext context, uint64_t id)
{
    int index = cg_device_current();
    const struct cg_device *device = cg_device(index);
    struct cg_arena *arena = device ? malloc(sizeof *arena) : NULL;

    if (!arena)
        return NULL;
    *arena = (struct cg_arena){.context = context,
                               .context_id = id,
                               .is_alive = true,
                               .memory_total = device->memory_total};
    TAILQ_INIT(&arena->idle);
    TAILQ_INIT(&arena->stuck);
    cg_mapping_prepare(arena, index);
    if (!arena->granule)
        cg_limit_announce("Nothing is fenced on a GPU that has no virtual memory management.");

    cg_lock(&cg_slots_lock);
    struct cg_arena *existing = find_arena(context);
    if (!existing) {
        arena->next = arenas;
        arenas = arena;
    }
    cg_unlock(&cg_slots_lock);
    if (existing)
        free(arena);
    return existing ? existing : arena;
}

/* What is allocated in one outlives it, but an arena and its canaries' stream could not. */
static bool is_in_green_context(void)
{
    CUgreenCtx green = NULL;

    return CG_DRIVER(cuStreamGetGreenCtx, CU_STREAM_LEGACY, &green) == CUDA_SUCCESS && green;
}

struct cg_arena *cg_arena_current(void)
{
    CUcontext context = cg_current_handle();
    uint64_t id = 0;

    if (!context)
        return NULL;
    CG_DRIVER(cuCtxGetId, context, &id);

    struct cg_arena *arena = find_arena(context);
    if (arena && (!id || arena->context_id == id))
        return arena;
    /* A context that was reset unseen keeps its handle. */
    if (arena)
        end_arena(arena);
    if (!is_in_green_context())
        return create_arena(context, id);
    cg_limit_announce("Nothing is fenced in a green context.");
    return NULL;
}

void cg_arena_end(CUcontext context)
{
    struct cg_arena *arena = find_arena(context);

    if (arena)
        end_arena(arena);
}
