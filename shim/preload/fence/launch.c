#include "preload/fence/launch.h"

#include "preload/fence/retire.h"
#include "preload/fence/table.h"
#include "preload/progress/breadcrumbs.h"
#include "preload/state/tally.h"

static bool is_watchable(const struct cg_slot *slot)
{
    return slot && slot->state == CG_SLOT_LIVE && slot->has_canary && !slot->is_overwritten;
}

/* When there are too many, a word in a large struct makes way for a surer one. */
static void list(struct cg_fenced_arguments *arguments, const struct cg_pointer *pointer)
{
    if (arguments->count < CG_MOST_WATCHED) {
        arguments->items[arguments->count++] = *pointer;
        return;
    }
    cg_tally(CG_TALLY_UNWATCHED);
    for (size_t i = 0; i < CG_MOST_WATCHED && !cg_pointer_may_be_stale(pointer); i++)
        if (cg_pointer_may_be_stale(&arguments->items[i])) {
            arguments->items[i] = *pointer;
            return;
        }
}

static void inspect(const struct cg_pointer *pointer, void *arguments)
{
    bool may_be_stale = cg_pointer_may_be_stale(pointer);

    if (may_be_stale && !cg_slot_may_have_slack(pointer->address))
        return;
    cg_lock(&cg_slots_lock);
    const struct cg_slot *slot = cg_slot_at(pointer->address);
    bool is_idle = slot && slot->state == CG_SLOT_IDLE;
    bool is_listed = is_watchable(slot);
    cg_unlock(&cg_slots_lock);
    if (is_listed)
        list(arguments, pointer);
    else if (is_idle && !may_be_stale)
        cg_retire_at(pointer->address);
}

void cg_fence_inspect(struct cg_fenced_arguments *arguments, const struct cg_record *launch)
{
    arguments->count = 0;
    cg_launch_visit_pointers(launch->launch, inspect, arguments);
}

void cg_fence_watch(struct cg_watch *watch, const struct cg_fenced_arguments *arguments,
                    struct cg_record *launch, struct cg_lane *lane)
{
    if (!arguments->count)
        return;
    /* The copy after the kernel waits in a hardware queue, as a breadcrumb does. */
    if (launch->launch->kernel->is_collective || !cg_breadcrumb_may_trail(lane)) {
        cg_tally(CG_TALLY_UNWATCHED);
        return;
    }
    for (size_t i = 0; i < arguments->count; i++) {
        cg_lock(&cg_slots_lock);
        struct cg_slot *slot = cg_slot_at(arguments->items[i].address);
        bool is_watched = is_watchable(slot) && slot->arena->context == lane->context->handle;
        if (is_watched)
            slot->pins++;
        cg_unlock(&cg_slots_lock);
        if (is_watched)
            cg_watch_add(watch, slot, &arguments->items[i], launch);
    }
}
