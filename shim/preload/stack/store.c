#include "preload/stack/store.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "preload/host/pages.h"

#define BUCKET_BITS 14
#define BYTES_PER_POSITION 64

/* Many records may share a hash. Giving up on the older ones costs only a duplicate. */
#define MAX_PROBES 16

struct record {
    uint32_t next_id;
    uint32_t size;
    uint64_t hash;
    char content[];
};

static size_t max_records(const struct cg_store *store)
{
    return store->generation_bytes / BYTES_PER_POSITION;
}

static bool allocate(struct cg_store *store)
{
    struct cg_store_memory *memory = store->memory;
    size_t bucket_bytes = sizeof(uint32_t) << BUCKET_BITS;
    size_t stride = store->generation_bytes + max_records(store) * sizeof(uint32_t);
    char *pages = cg_pages_map(bucket_bytes + 2 * stride);

    if (!pages)
        return false;
    memory->buckets = (uint32_t *)pages;
    memory->current.bytes = pages + bucket_bytes;
    memory->previous.bytes = pages + bucket_bytes + stride;
    memory->current.positions = (uint32_t *)(memory->current.bytes + store->generation_bytes);
    memory->previous.positions = (uint32_t *)(memory->previous.bytes + store->generation_bytes);
    return true;
}

static const struct record *record_in(const struct cg_store_generation *generation, uint32_t id)
{
    uint32_t index = id - generation->first_id;

    if (index >= generation->count)
        return NULL;
    return (const struct record *)(generation->bytes + generation->positions[index]);
}

static bool has_content(const struct record *record, const struct cg_store_part *parts,
                        size_t part_count)
{
    const char *content = record->content;

    for (size_t i = 0; i < part_count; content += parts[i++].size)
        if (memcmp(content, parts[i].data, parts[i].size) != 0)
            return false;
    return true;
}

/* An empty record of this size under the next id, or NULL. */
static struct record *append(struct cg_store *store, size_t size)
{
    struct cg_store_generation *current = &store->memory->current;
    size_t room = sizeof(struct record) + CG_ROUND_UP(size, 8);

    if (room > store->generation_bytes || store->last_id == UINT32_MAX)
        return NULL;
    if (current->used + room > store->generation_bytes || current->count == max_records(store)) {
        struct cg_store_generation dropped = store->memory->previous;

        store->memory->previous = *current;
        *current = (struct cg_store_generation){dropped.bytes, dropped.positions, 0, 0, 0};
        store->memory->age++;
    }
    if (current->used < store->generation_bytes / 2 &&
        current->used + room >= store->generation_bytes / 2)
        store->memory->age++;
    store->last_id++;
    if (!current->count)
        current->first_id = store->last_id;

    struct record *record = (struct record *)(current->bytes + current->used);
    current->positions[current->count++] = (uint32_t)current->used;
    current->used += room;
    record->size = (uint32_t)size;
    return record;
}

uint32_t cg_store_intern(struct cg_store *store, uint64_t hash, const struct cg_store_part *parts,
                         size_t part_count)
{
    if (!store->memory->buckets && !allocate(store))
        return 0;

    size_t size = 0;
    for (size_t i = 0; i < part_count; i++)
        size += parts[i].size;

    /* The previous generation is not searched: an id from there could expire at once. */
    uint32_t *bucket = &store->memory->buckets[hash * CG_HASH_MULTIPLIER >> (64 - BUCKET_BITS)];
    uint32_t id = *bucket;
    for (int probe = 0; probe < MAX_PROBES; probe++) {
        const struct record *known = record_in(&store->memory->current, id);

        if (!known)
            break;
        if (known->hash == hash && known->size == size && has_content(known, parts, part_count))
            return id;
        id = known->next_id;
    }

    struct record *record = append(store, size);
    if (!record)
        return 0;
    char *content = record->content;
    for (size_t i = 0; i < part_count; i++)
        content = mempcpy(content, parts[i].data, parts[i].size);
    record->hash = hash;
    record->next_id = *bucket;
    *bucket = store->last_id;
    return store->last_id;
}

uint32_t cg_store_intern_words(struct cg_store *store, const uint64_t *words, size_t count)
{
    struct cg_store_part whole = {words, count * sizeof *words};
    uint64_t hash = count;

    /* The multiplications do not depend on each other, so they overlap. */
    for (size_t i = 0; i < count; i++)
        hash = (hash << 7 | hash >> 57) + words[i] * CG_HASH_MULTIPLIER;
    return cg_store_intern(store, hash, &whole, 1);
}

static const struct record *find(const struct cg_store_memory *memory, uint32_t id)
{
    const struct record *record = record_in(&memory->current, id);

    if (!record)
        record = record_in(&memory->previous, id);
    if (!record)
        record = cg_map_get(&memory->kept, id);
    return record ? record : cg_map_get(&memory->kept_before, id);
}

const void *cg_store_find(const struct cg_store *store, uint32_t id, size_t *size)
{
    const struct record *record = find(store->memory, id);

    if (!record)
        return NULL;
    *size = record->size;
    return record->content;
}

const void *cg_store_keep(struct cg_store *store, uint32_t id, size_t *size)
{
    struct cg_store_memory *memory = store->memory;
    const struct record *record = cg_map_get(&memory->kept, id) ? NULL : find(memory, id);
    size_t bytes = record ? sizeof *record + record->size : 0;
    struct record *copy =
        record && memory->kept_bytes + bytes <= store->generation_bytes / 2 ? malloc(bytes) : NULL;

    if (!copy || !cg_map_put(&memory->kept, id, memcpy(copy, record, bytes))) {
        free(copy);
        return NULL;
    }
    memory->kept_bytes += bytes;
    *size = copy->size;
    return copy->content;
}

void cg_store_end_round(struct cg_store *store)
{
    struct cg_store_memory *memory = store->memory;

    cg_map_clear(&memory->kept_before, free);
    memory->kept_before = memory->kept;
    memory->kept = (struct cg_map){0};
    memory->kept_bytes = 0;
}
