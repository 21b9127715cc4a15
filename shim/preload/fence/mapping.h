/* The driver's side of a slot: addresses, physical memory and who may reach it. Hold no lock. */
#ifndef CG_FENCE_MAPPING_H
#define CG_FENCE_MAPPING_H

#include "preload/fence/slot.h"

/* Fills in how to map memory of this device. Leaves `granule` 0 if that cannot be done. */
void cg_mapping_prepare(struct cg_arena *arena, int device);

/* Makes physical memory and maps it. */
bool cg_mapping_create(struct cg_mapping *mapping, const struct cg_arena *arena, uint64_t bytes);

/* Maps the memory of `handle` for `device`. It takes the handle over, even if it fails. */
CUresult cg_mapping_place(struct cg_mapping *mapping, CUmemGenericAllocationHandle handle,
                          uint64_t bytes, int device);

/* Gives the memory back, and later the addresses; or both at once. */
void cg_mapping_unmap(const struct cg_mapping *mapping);
void cg_mapping_unreserve(const struct cg_mapping *mapping);
void cg_mapping_destroy(const struct cg_mapping *mapping);

/* Mappings are not subject to peer access, so each is opened to the GPUs that have it. */
void cg_mapping_open_to_peers(const struct cg_mapping *mapping, int owner);

/* Notes that a memory pool was opened to a device, which then counts as every GPU's peer. */
void cg_mapping_note_pool_peer(int device);

#endif
