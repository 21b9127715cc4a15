#include "preload/driver/mappings.h"

#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "preload/host/lock.h"
#include "preload/host/process.h"
#include "preload/host/sorted.h"
#include "preload/state/devices.h"

struct entry {
    struct cg_driver_mapping mapping;
    void *serial; /* tells the object from a later one with the same handle */
};

struct gpu {
    uint8_t uuid[16];
    struct cg_sorted entries; /* by base */
};

static CG_PROCESS_STATE struct {
    struct cg_lock_MAPPINGS lock;
    struct gpu gpus[CG_MOST_DEVICES];
    size_t gpu_count;
    struct cg_map range_lengths; /* by base */
    struct cg_map serials;       /* of the objects that have been mapped and not freed */
    uintptr_t last_serial;
} table;

static uint64_t key_of(uint32_t client, uint32_t object)
{
    return (uint64_t)client << 32 | object;
}

static struct gpu *gpu_of(const uint8_t uuid[16])
{
    for (size_t i = 0; i < table.gpu_count; i++)
        if (memcmp(table.gpus[i].uuid, uuid, sizeof table.gpus->uuid) == 0)
            return &table.gpus[i];
    if (table.gpu_count == CG_COUNT(table.gpus))
        return NULL;
    memcpy(table.gpus[table.gpu_count].uuid, uuid, sizeof table.gpus->uuid);
    return &table.gpus[table.gpu_count++];
}

static struct cg_driver_mapping from(struct cg_driver_mapping mapping, uint64_t address)
{
    mapping.length -= address - mapping.base;
    mapping.offset += address - mapping.base;
    mapping.base = address;
    return mapping;
}

static void insert(struct gpu *gpu, struct entry entry)
{
    struct entry *copy = malloc(sizeof *copy);

    if (!copy)
        return;
    *copy = entry;
    if (!cg_sorted_add(&gpu->entries, entry.mapping.base, copy))
        free(copy);
}

static void cut_out(struct gpu *gpu, uint64_t base, uint64_t length)
{
    uint64_t end = base + length;
    struct entry *entry;

    while (end > base && (entry = cg_sorted_at_or_below(&gpu->entries, end - 1)) &&
           entry->mapping.base + entry->mapping.length > base) {
        if (entry->mapping.base + entry->mapping.length > end)
            insert(gpu, (struct entry){from(entry->mapping, end), entry->serial});
        if (entry->mapping.base < base)
            entry->mapping.length = base - entry->mapping.base;
        else
            free(cg_sorted_take(&gpu->entries, entry->mapping.base));
    }
}

void cg_mappings_add(const uint8_t uuid[16], const struct cg_driver_mapping *mapping)
{
    uint64_t key = key_of(mapping->client, mapping->memory);

    CG_HOLD(&table.lock);
    struct gpu *gpu = gpu_of(uuid);
    void *serial = cg_map_get(&table.serials, key);
    if (!serial)
        cg_map_put(&table.serials, key, serial = (void *)++table.last_serial);
    if (gpu) {
        cut_out(gpu, mapping->base, mapping->length);
        insert(gpu, (struct entry){*mapping, serial});
    }
}

void cg_mappings_remove(const uint8_t uuid[16], uint64_t base, uint64_t length)
{
    CG_HOLD(&table.lock);
    struct gpu *gpu = gpu_of(uuid);
    if (gpu)
        cut_out(gpu, base, length);
}

void cg_mappings_range_created(uint64_t base, uint64_t length)
{
    CG_HOLD(&table.lock);
    cg_map_put(&table.range_lengths, base, (void *)length);
}

void cg_mappings_range_freed(uint64_t base)
{
    CG_HOLD(&table.lock);
    uint64_t length = (uintptr_t)cg_map_take(&table.range_lengths, base);
    for (size_t i = 0; i < table.gpu_count; i++)
        cut_out(&table.gpus[i], base, length);
}

void cg_mappings_object_freed(uint32_t client, uint32_t object)
{
    CG_HOLD(&table.lock);
    cg_map_take(&table.serials, key_of(client, object));
}

static bool holds(const struct entry *entry, uint64_t address)
{
    return entry && address - entry->mapping.base < entry->mapping.length &&
           entry->serial ==
               cg_map_get(&table.serials, key_of(entry->mapping.client, entry->mapping.memory));
}

bool cg_mappings_find(uint64_t address, struct cg_driver_mapping *found)
{
    bool is_found = false;

    CG_HOLD(&table.lock);
    for (size_t i = 0; i < table.gpu_count && !is_found; i++) {
        const struct entry *entry = cg_sorted_at_or_below(&table.gpus[i].entries, address);

        is_found = holds(entry, address);
        if (is_found)
            *found = from(entry->mapping, address);
    }
    return is_found;
}

void cg_mappings_visit(void (*visit)(const struct cg_driver_mapping *mapping, void *context),
                       void *context)
{
    CG_HOLD(&table.lock);
    for (size_t i = 0; i < table.gpu_count; i++)
        for (const struct entry *entry = cg_sorted_at_or_above(&table.gpus[i].entries, 0); entry;
             entry = cg_sorted_at_or_above(&table.gpus[i].entries, entry->mapping.base + 1))
            visit(&entry->mapping, context);
}
