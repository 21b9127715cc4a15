/*
 * A slot is one mapping of device memory with unmapped addresses on both sides, and the buffer that
 * lies against one of its ends. An arena has the slots of one context.
 *
 * A slot is live while the program has its buffer, then idle: freed but still mapped, and open to
 * reuse. Retiring unmaps it, and its addresses then stay reserved in the quarantine.
 */
#ifndef CG_FENCE_SLOT_H
#define CG_FENCE_SLOT_H

#include <sys/queue.h>

#include "base/map.h"
#include "preload/progress/lane.h"

/* The most by which alignment can keep a buffer from its fence. */
#define CG_MOST_SLACK 512

enum cg_slot_state {
    CG_SLOT_LIVE,
    CG_SLOT_IDLE,
    CG_SLOT_KEPT, /* freed during a capture, so a graph may use it for ever */
    CG_SLOT_RETIRED,
};

struct cg_mapping {
    uint64_t reserved;
    uint64_t reserved_bytes;
    uint64_t start;
    uint64_t bytes;
    CUmemGenericAllocationHandle handle;
};

struct cg_slot {
    struct cg_arena *arena;
    struct cg_mapping mapping;
    uint32_t slack; /* between the buffer's end and the mapping's, with the fence at the end */
    uint64_t address;
    uint64_t size;
    enum cg_slot_state state;
    struct cg_lane *lane; /* whose order makes it safe to reuse; NULL if no one stream's does */
    uint64_t freed_seq;
    uint64_t freed_at_bytes; /* the arena's `freed_bytes` then */
    uint64_t token[2];       /* set once another process may have mapped it */
    atomic_int pins;         /* the shim itself is using the mapping, or has asked the GPU to */
    atomic_bool is_reused;
    atomic_bool has_canary;
    atomic_bool awaits_canary; /* it was sent, but not seen to arrive */
    atomic_bool is_stuck; /* a check of the canary may run at any time, so it must stay mapped */
    atomic_bool is_overwritten;   /* something has overwritten the canary */
    TAILQ_ENTRY(cg_slot) by_age;  /* among the idle or the stuck, or in the quarantine */
    TAILQ_ENTRY(cg_slot) by_kind; /* in one of `kinds` */
};

TAILQ_HEAD(cg_slot_list, cg_slot);

/* Never freed. */
struct cg_arena {
    struct cg_arena *next;
    CUcontext context;
    uint64_t context_id;
    atomic_bool is_alive;
    CUmemAllocationProp properties;
    uint64_t granule; /* 0 if the device has no virtual memory management */
    uint64_t memory_total;
    struct cg_canaries *_Atomic canaries;
    /* The rest is guarded by the table's lock. */
    struct cg_slot_list idle;
    struct cg_slot_list stuck; /* retired, but mapped until a check of the canary has run */
    struct cg_map kinds;       /* lists of the idle slots that could stand in for one another */
    uint64_t mapped_bytes;
    uint64_t idle_bytes;
    uint64_t freed_bytes;
    uint64_t padding_bytes; /* mapped for no buffer, and not to be had back */
    uint64_t most_busy_bytes;
};

static inline int cg_arena_device(const struct cg_arena *arena)
{
    return arena->properties.location.id;
}

#endif
