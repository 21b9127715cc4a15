#include "fence/launch.h"

#include "api/driver.h"
#include "fence/retire.h"
#include "fence/table.h"
#include "gpu/breadcrumbs.h"
#include "state/tally.h"

static void expose(const struct cg_pointer *pointer, void *context)
{
    (void)context;
    if (cg_pointer_may_be_stale(pointer))
        return;
    cg_slots_lock();
    const struct cg_slot *slot = cg_slot_at(pointer->address);
    bool is_idle = slot && slot->state == CG_SLOT_IDLE;
    cg_slots_unlock();
    if (is_idle)
        cg_retire_at(pointer->address);
}

void cg_fence_expose_freed(const struct cg_record *launch)
{
    cg_launch_visit_pointers(launch->launch, expose, NULL);
}

struct scan {
    struct cg_watch *watch;
    struct cg_record *launch;
    struct cg_lane *lane;
    bool wants_stale;
};

static void watch_one(const struct cg_pointer *pointer, void *context)
{
    const struct scan *scan = context;

    if (cg_pointer_may_be_stale(pointer) != scan->wants_stale)
        return;
    cg_slots_lock();
    struct cg_slot *slot = cg_slot_at(pointer->address);
    bool is_watched = slot && slot->state == CG_SLOT_LIVE && slot->has_canary &&
                      !slot->is_spoiled && slot->arena->context == scan->lane->context->handle;
    if (is_watched)
        slot->pins++;
    cg_slots_unlock();
    if (!is_watched)
        return;
    /* The copy after the kernel waits in a hardware queue, as a breadcrumb does. */
    if (cg_breadcrumb_may_trail(scan->lane)) {
        cg_watch_add(scan->watch, slot, pointer, scan->launch);
    } else {
        cg_tally(CG_TALLY_UNWATCHED);
        slot->pins--;
    }
}

void cg_fence_watch(struct cg_watch *watch, struct cg_record *launch, struct cg_lane *lane)
{
    struct scan scan = {watch, launch, lane, false};
    CUcontext current = NULL;

    /* A look's event is made in the current context, and must be of the stream's. */
    if (launch->launch->kernel->is_collective ||
        CG_DRIVER(cuCtxGetCurrent, &current) != CUDA_SUCCESS || current != lane->context->handle)
        return;
    cg_launch_visit_pointers(launch->launch, watch_one, &scan);
    scan.wants_stale = true;
    cg_launch_visit_pointers(launch->launch, watch_one, &scan);
}
