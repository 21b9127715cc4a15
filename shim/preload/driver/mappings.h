/* Which of the driver's memory objects lies behind each device address. Thread-safe. */
#ifndef CG_DRIVER_MAPPINGS_H
#define CG_DRIVER_MAPPINGS_H

#include <stdbool.h>
#include <stdint.h>

struct cg_driver_mapping {
    uint64_t base;
    uint64_t length;
    uint64_t offset; /* into the object */
    uint32_t client;
    uint32_t memory;
};

/* Each GPU, named by its UUID, has mappings of its own. A new one replaces what it overlaps. */
void cg_mappings_add(const uint8_t uuid[16], const struct cg_driver_mapping *mapping);
void cg_mappings_remove(const uint8_t uuid[16], uint64_t base, uint64_t length);

/* Mappings are made within a range, and end with it. */
void cg_mappings_range_created(uint64_t base, uint64_t length);
void cg_mappings_range_freed(uint64_t base);

/* The handle may come to mean another object. */
void cg_mappings_object_freed(uint32_t client, uint32_t object);

/* The part of a mapping from `address` on. False if there is none, or its handle is gone. */
bool cg_mappings_find(uint64_t address, struct cg_driver_mapping *found);

/* Each GPU's in turn. The lock is held: the visitor only copies. */
void cg_mappings_visit(void (*visit)(const struct cg_driver_mapping *mapping, void *context),
                       void *context);

#endif
