#include "preload/fence/table.h"

#include <stdlib.h>

#include "base/util.h"
#include "preload/host/lock.h"
#include "preload/host/process.h"
#include "preload/host/sorted.h"

/* The driver takes longer to reserve addresses, the more ranges it has. */
#define MOST_QUARANTINED 1024
#define MOST_REUSE_TRIES 16
#define FILTER_SHIFT 21
#define FILTER_CELLS 8191

CG_PROCESS_STATE struct cg_lock_SLOTS cg_slots_lock;
static CG_PROCESS_STATE struct cg_sorted slots;
static _Atomic uint16_t slack_filter[FILTER_CELLS];

bool cg_slot_may_have_slack(uint64_t address)
{
    return atomic_load_explicit(&slack_filter[(address >> FILTER_SHIFT) % FILTER_CELLS],
                                memory_order_relaxed);
}

static void count_slack(const struct cg_slot *slot, int change)
{
    uint64_t last = (slot->mapping.start + slot->mapping.bytes - 1) >> FILTER_SHIFT;

    for (uint64_t at = slot->mapping.start >> FILTER_SHIFT; slot->slack && at <= last; at++)
        slack_filter[at % FILTER_CELLS] += change;
}

struct cg_slot *cg_slot_at(uint64_t address)
{
    struct cg_slot *slot = cg_sorted_at_or_below(&slots, address);

    return slot && address - slot->mapping.start < slot->mapping.bytes ? slot : NULL;
}

struct cg_slot *cg_slot_mapped_after(const struct cg_arena *arena, uint64_t address)
{
    struct cg_slot *slot = cg_sorted_at_or_above(&slots, address + 1);

    while (slot && (slot->state == CG_SLOT_RETIRED || (arena && slot->arena != arena)))
        slot = cg_sorted_at_or_above(&slots, slot->mapping.start + 1);
    return slot;
}

static void count_live(const struct cg_slot *slot)
{
    struct cg_arena *arena = slot->arena;

    arena->padding_bytes += slot->mapping.bytes - slot->size;
    arena->most_busy_bytes =
        CG_MAX(arena->most_busy_bytes, arena->mapped_bytes - arena->idle_bytes);
}

bool cg_slot_add(struct cg_slot *slot)
{
    if (!cg_sorted_add(&slots, slot->mapping.start, slot))
        return false;
    slot->arena->mapped_bytes += slot->mapping.bytes;
    count_slack(slot, 1);
    count_live(slot);
    return true;
}

/* With the slack the same, the canary stays where it is and need not be written again. */
static uint64_t kind_of(uint64_t bytes, uint32_t slack)
{
    return bytes + slack;
}

static void join_kind(struct cg_slot *slot)
{
    uint64_t kind = kind_of(slot->mapping.bytes, slot->slack);
    struct cg_slot_list *list = cg_map_get(&slot->arena->kinds, kind);

    if (!list) {
        list = malloc(sizeof *list);
        if (!list || !cg_map_put(&slot->arena->kinds, kind, list)) {
            free(list);
            return;
        }
        TAILQ_INIT(list);
    }
    TAILQ_INSERT_TAIL(list, slot, by_kind);
}

void cg_slot_make_idle(struct cg_slot *slot)
{
    struct cg_arena *arena = slot->arena;

    slot->state = CG_SLOT_IDLE;
    arena->padding_bytes -= slot->mapping.bytes - slot->size;
    arena->idle_bytes += slot->mapping.bytes;
    slot->freed_at_bytes = arena->freed_bytes += slot->mapping.bytes;
    TAILQ_INSERT_TAIL(&arena->idle, slot, by_age);
    slot->by_kind.tqe_prev = NULL;
    if (!slot->token[0] && !slot->is_overwritten)
        join_kind(slot);
}

static void leave_idle(struct cg_slot *slot)
{
    struct cg_arena *arena = slot->arena;
    uint64_t kind = kind_of(slot->mapping.bytes, slot->slack);
    struct cg_slot_list *list = cg_map_get(&arena->kinds, kind);

    arena->idle_bytes -= slot->mapping.bytes;
    TAILQ_REMOVE(&arena->idle, slot, by_age);
    if (!slot->by_kind.tqe_prev)
        return;
    TAILQ_REMOVE(list, slot, by_kind);
    if (TAILQ_EMPTY(list))
        free(cg_map_take(&arena->kinds, kind));
}

void cg_slot_keep(struct cg_slot *slot)
{
    slot->state = CG_SLOT_KEPT;
    slot->arena->padding_bytes += slot->size;
}

/* A lane's earlier stream may have been waiting for others, which its present one is not. */
static bool was_freed_on(const struct cg_slot *slot, const struct cg_lane *lane)
{
    return lane && slot->lane == lane && slot->freed_seq > lane->attached_seq;
}

struct cg_slot *cg_slot_reuse(struct cg_arena *arena, const struct cg_need *need,
                              uint64_t finished_seq)
{
    struct cg_slot_list *list = cg_map_get(&arena->kinds, kind_of(need->bytes, need->slack));
    struct cg_slot *slot = list ? TAILQ_FIRST(list) : NULL;

    for (int i = 0; slot && i < MOST_REUSE_TRIES; i++, slot = TAILQ_NEXT(slot, by_kind)) {
        bool is_safe = was_freed_on(slot, need->lane) || slot->freed_seq < finished_seq;

        if (arena->freed_bytes - slot->freed_at_bytes < need->rest)
            break;
        if (slot->is_overwritten || !is_safe)
            continue;
        leave_idle(slot);
        slot->state = CG_SLOT_LIVE;
        slot->size = need->size;
        count_live(slot);
        return slot;
    }
    return NULL;
}

void cg_slot_retire(struct cg_slot *slot)
{
    struct cg_arena *arena = slot->arena;

    if (slot->state == CG_SLOT_IDLE)
        leave_idle(slot);
    else
        arena->padding_bytes -=
            slot->mapping.bytes - (slot->state == CG_SLOT_LIVE ? slot->size : 0);
    arena->mapped_bytes -= slot->mapping.bytes;
    count_slack(slot, -1);
    slot->state = CG_SLOT_RETIRED;
}

struct cg_slot *cg_slot_quarantine(struct cg_slot *slot)
{
    /* One for all arenas, so that contexts that have ended leave nothing behind for good. */
    static CG_PROCESS_STATE struct cg_slot_list quarantine;
    static CG_PROCESS_STATE size_t count;

    if (!count)
        TAILQ_INIT(&quarantine);
    TAILQ_INSERT_TAIL(&quarantine, slot, by_age);
    if (count < MOST_QUARANTINED) {
        count++;
        return NULL;
    }

    struct cg_slot *oldest = TAILQ_FIRST(&quarantine);
    TAILQ_REMOVE(&quarantine, oldest, by_age);
    return cg_sorted_take(&slots, oldest->mapping.start);
}
