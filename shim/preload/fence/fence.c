#include "preload/fence/fence.h"

#include <stdlib.h>

#include "base/options.h"
#include "base/shortage.h"
#include "base/util.h"
#include "preload/fence/arena.h"
#include "preload/fence/canary.h"
#include "preload/fence/mapping.h"
#include "preload/fence/retire.h"
#include "preload/fence/table.h"
#include "preload/host/process.h"
#include "preload/progress/probe.h"
#include "preload/progress/progress.h"
#include "preload/real/driver.h"
#include "preload/state/limits.h"
#include "preload/state/tally.h"

/* Parts of the GPU's memory: for padding unless the settings say, and always left free. */
#define PADDING_SHARE 8
#define HEADROOM_SHARE 16
/* And the most by which idle slots that unfinished work holds may exceed their allowance. */
#define BACKLOG_SHARE 8
/* Idle slots may take as much as the busy ones ever did, and this much more. */
#define IDLE_ALLOWANCE (UINT64_C(256) << 20)
/* Reuse hides a use of the slot's last buffer, so it waits until this much more has been freed. */
#define REST_BYTES (IDLE_ALLOWANCE / 2)

static CG_PROCESS_STATE _Atomic uint64_t most_mapped;

static void hand_out(struct cg_slot *slot, const struct cg_need *need)
{
    slot->lane = need->lane;
    slot->address = slot->mapping.start;
    if (cg_options.fence_side == CG_FENCE_AT_END)
        slot->address += need->bytes - need->slack - need->size;
}

static uint64_t reuse(struct cg_arena *arena, const struct cg_need *need, uint64_t finished_seq)
{
    CG_HOLD(&cg_slots_lock);
    struct cg_slot *slot = cg_slot_reuse(arena, need, finished_seq);
    if (slot) {
        slot->is_reused = true;
        hand_out(slot, need);
    }
    return slot ? slot->address : 0;
}

/* The same stream's slots are tried first, since that needs no look at every stream. */
static uint64_t reuse_any(struct cg_arena *arena, struct cg_need need, uint64_t rest)
{
    need.rest = rest;

    uint64_t address = reuse(arena, &need, 0);
    return address ? address : reuse(arena, &need, cg_progress_oldest_unfinished());
}

static uint64_t create(struct cg_arena *arena, const struct cg_need *need)
{
    struct cg_slot *slot = calloc(1, sizeof *slot);

    if (!slot || !cg_mapping_create(&slot->mapping, arena, need->bytes)) {
        free(slot);
        return 0;
    }
    slot->arena = arena;
    slot->size = need->size;
    slot->slack = need->slack;
    hand_out(slot, need);

    cg_lock(&cg_slots_lock);
    bool is_added = cg_slot_add(slot);
    uint64_t mapped = 0;
    for (const struct cg_arena *each = cg_arenas(); each; each = each->next)
        mapped += each->mapped_bytes;
    most_mapped = CG_MAX(most_mapped, mapped);
    cg_unlock(&cg_slots_lock);
    if (!is_added) {
        cg_mapping_destroy(&slot->mapping);
        free(slot);
        return 0;
    }
    cg_mapping_open_to_peers(&slot->mapping, cg_arena_device(arena));
    cg_canary_lay(slot);
    return slot->address;
}

static uint64_t free_memory(void)
{
    size_t available = 0;
    size_t total;

    CG_DRIVER(cuMemGetInfo_v2, &available, &total);
    return available;
}

static bool has_headroom(const struct cg_arena *arena, uint64_t available, uint64_t bytes)
{
    return available >= bytes + arena->memory_total / HEADROOM_SHARE;
}

static uint64_t create_if_room(struct cg_arena *arena, const struct cg_need *need)
{
    uint64_t available = free_memory();

    if (!has_headroom(arena, available, need->bytes)) {
        uint64_t address = reuse_any(arena, *need, 0);

        if (address)
            return address;
        cg_retire_down_to(arena, 0, false);
        available = free_memory();
    }

    uint64_t address = has_headroom(arena, available, need->bytes) ? create(arena, need) : 0;
    /* What cannot be had at all is the program's own business, as is a context that has died. */
    if (!address && !cg_shortage_happened() && free_memory() >= need->size)
        cg_limit_announce("New buffers go unfenced while the GPU's memory is nearly full.");
    return address;
}

/* Behind a kernel that never ends nothing can be retired, and idle slots would fill the GPU. */
static bool clear_backlog(struct cg_arena *arena, uint64_t most_idle)
{
    cg_retire_down_to(arena, most_idle, false);
    cg_lock(&cg_slots_lock);
    bool is_cleared = arena->idle_bytes <= most_idle + arena->memory_total / BACKLOG_SHARE;
    cg_unlock(&cg_slots_lock);
    if (!is_cleared)
        cg_limit_announce("New buffers go unfenced while unfinished work keeps too many freed ones "
                          "mapped.");
    return is_cleared;
}

static uint64_t place(struct cg_arena *arena, const struct cg_need *need)
{
    uint64_t budget = cg_options.fence_budget ? (uint64_t)cg_options.fence_budget << 20
                                              : arena->memory_total / PADDING_SHARE;

    cg_lock(&cg_slots_lock);
    bool is_over_budget = arena->padding_bytes + need->bytes - need->size > budget;
    uint64_t most_idle = arena->most_busy_bytes + IDLE_ALLOWANCE;
    bool is_crowded = arena->idle_bytes > most_idle;
    cg_unlock(&cg_slots_lock);
    if (is_over_budget) {
        cg_limit_announce("New buffers go unfenced while padding, and buffers that were freed "
                          "during a capture, fill the fences' budget. "
                          "CUDAGUARD_FENCE_BUDGET_MIB raises it.");
        return 0;
    }

    uint64_t address = reuse_any(arena, *need, is_crowded ? 0 : REST_BYTES);
    if (address)
        return address;

    int64_t start = cg_now();
    if (is_crowded && !clear_backlog(arena, most_idle))
        return 0;
    address = create_if_room(arena, need);
    cg_retire_note_replacement(start);
    return address;
}

uint64_t cg_fence_take(uint64_t size, uint32_t alignment, struct cg_lane *lane)
{
    /* In the order of the setting's choices. */
    const uint32_t alignments[] = {alignment, 4, 16, 64, 256, CG_MOST_SLACK};
    struct cg_arena *arena = size && !cg_probes_forbidden() ? cg_arena_current() : NULL;
    uint64_t address = 0;

    if (arena && arena->granule && size <= arena->memory_total) {
        struct cg_need need = {
            .size = size, .bytes = CG_ROUND_UP(size, arena->granule), .lane = lane};

        if (cg_options.fence_side == CG_FENCE_AT_END)
            need.slack = (uint32_t)(CG_ROUND_UP(size, alignments[cg_options.fence_align]) - size);
        address = place(arena, &need);
    }
    if (size)
        cg_tally(address ? CG_TALLY_FENCED : CG_TALLY_UNFENCED);
    return address;
}

bool cg_fence_find(uint64_t address, struct cg_fenced *found)
{
    if (!cg_arenas())
        return false;
    CG_HOLD(&cg_slots_lock);
    const struct cg_slot *slot = cg_slot_at(address);
    if (slot)
        *found = (struct cg_fenced){slot->address, slot->size, slot->arena->context,
                                    cg_arena_device(slot->arena), slot->state == CG_SLOT_LIVE};
    return slot != NULL;
}

void cg_fence_order_by(uint64_t address, struct cg_lane *lane)
{
    CG_HOLD(&cg_slots_lock);
    struct cg_slot *slot = cg_slot_at(address);
    if (slot && slot->state == CG_SLOT_LIVE)
        slot->lane = lane;
}

bool cg_fence_give(uint64_t address, struct cg_call_site freed, bool is_kept)
{
    cg_lock(&cg_slots_lock);
    struct cg_slot *slot = cg_slot_at(address);
    struct cg_arena *arena =
        slot && slot->state == CG_SLOT_LIVE && slot->address == address ? slot->arena : NULL;
    if (arena && is_kept) {
        cg_slot_keep(slot);
    } else if (arena) {
        cg_allocations_end(address, freed);
        slot->freed_seq = cg_record_last_seq();
        cg_slot_make_idle(slot);
    }
    cg_unlock(&cg_slots_lock);
    if (arena)
        cg_retire_some(arena);
    return arena != NULL;
}

bool cg_fence_trim(bool is_urgent)
{
    bool had_any = false;

    for (struct cg_arena *arena = cg_arenas(); arena; arena = arena->next) {
        cg_lock(&cg_slots_lock);
        had_any |= arena->idle_bytes > 0 || !TAILQ_EMPTY(&arena->stuck);
        cg_unlock(&cg_slots_lock);
        cg_retire_down_to(arena, 0, is_urgent);
    }
    return had_any;
}

static void visit_mapped(void (*visit)(struct cg_slot *slot))
{
    for (uint64_t at = 0;;) {
        cg_lock(&cg_slots_lock);
        struct cg_slot *slot = cg_slot_mapped_after(NULL, at);
        if (slot)
            slot->pins++;
        cg_unlock(&cg_slots_lock);
        if (!slot)
            return;
        at = slot->mapping.start;
        visit(slot);
        slot->pins--;
    }
}

static void open_to_peers(struct cg_slot *slot)
{
    cg_mapping_open_to_peers(&slot->mapping, cg_arena_device(slot->arena));
}

void cg_fence_open_to_peers(void)
{
    visit_mapped(open_to_peers);
}

void cg_fence_collect(void)
{
    for (struct cg_arena *arena = cg_arenas(); arena; arena = arena->next)
        cg_canaries_collect(arena);
}

/* One that a running kernel is being watched for must be left to that check. */
static void check_unwatched(struct cg_slot *slot)
{
    if (slot->pins == 1)
        cg_canary_check_now(slot);
}

void cg_fence_final_check(void)
{
    cg_fence_collect();
    visit_mapped(check_unwatched);
}

uint64_t cg_fence_most_mapped(void)
{
    return most_mapped;
}
