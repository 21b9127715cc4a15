/* Buffers that end against unmapped memory. Thread-safe; hold no lock. */
#ifndef CG_FENCE_FENCE_H
#define CG_FENCE_FENCE_H

#include "preload/fence/slot.h"
#include "preload/state/allocations.h"

/* What cudaMalloc gives in practice. It promises only 256, but a texture needs this much. */
#define CG_MALLOC_ALIGNMENT 512

/*
 * A buffer in the current context, or 0 if this one must go unfenced. With a `lane`, it is usable
 * only in that stream's order. The settings may override `alignment`.
 */
uint64_t cg_fence_take(uint64_t size, uint32_t alignment, struct cg_lane *lane);

struct cg_fenced {
    uint64_t address;
    uint64_t size;
    CUcontext context;
    int device;
    bool is_live;
};

/* Whether the address is in the mapping of a fenced buffer, freed or not. */
bool cg_fence_find(uint64_t address, struct cg_fenced *found);

/* Says which stream's order makes reuse safe once it is freed; NULL if no one stream's does. */
void cg_fence_order_by(uint64_t address, struct cg_lane *lane);

/*
 * Frees a live buffer, whose place in the table of allocations is `freed` first. It stays mapped
 * until all work enqueued so far has finished, or for good if it `is_kept`. False if it is none.
 */
bool cg_fence_give(uint64_t address, struct cg_call_site freed, bool is_kept);

/* Gives idle memory back, during a capture only if it `is_urgent`. False if there was none. */
bool cg_fence_trim(bool is_urgent);

/* After a GPU was given access to another's memory. */
void cg_fence_open_to_peers(void);

/* Judges the canaries that the GPU has looked at. */
void cg_fence_collect(void);

/* The same, and looks at all the others: before the process or a context ends. */
void cg_fence_final_check(void);

/* The most memory that has been mapped for fences at once, summed over contexts. */
uint64_t cg_fence_most_mapped(void);

#endif
