/*
 * Numbers byte strings, in bounded memory. Records fill one generation; when it is full the one
 * before it is dropped. A record thus outlives at least one generation's worth of newer ones, and
 * its id is never given out again. One that is needed for longer is kept aside. The caller locks.
 */
#ifndef CG_STACK_STORE_H
#define CG_STACK_STORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/map.h"

struct cg_store_generation {
    char *bytes;
    uint32_t *positions; /* of each record in `bytes`, in the order of their ids */
    uint32_t first_id;
    uint32_t count;
    size_t used;
};

/* Valid as all zero bytes. */
struct cg_store_memory {
    struct cg_store_generation current;
    struct cg_store_generation previous;
    uint32_t *buckets;  /* each holds the id of the newest record with its hash */
    struct cg_map kept; /* copies of records, by id */
    struct cg_map kept_before;
    size_t kept_bytes;
    _Atomic unsigned age; /* the half generations that have been filled; needs no lock */
};

struct cg_store {
    size_t generation_bytes;
    struct cg_store_memory *memory; /* apart, so that a forked child can forget it */
    uint32_t last_id;               /* not forgotten, so that the parent's ids stay expired */
};

/* A record is its parts laid end to end. */
struct cg_store_part {
    const void *data;
    size_t size;
};

/*
 * The id of a record with this content, or 0 without memory. `hash` only says where to look:
 * content is always compared.
 */
uint32_t cg_store_intern(struct cg_store *store, uint64_t hash, const struct cg_store_part *parts,
                         size_t part_count);

/* The same for an array of words, hashed by content. */
uint32_t cg_store_intern_words(struct cg_store *store, const uint64_t *words, size_t count);

/* Whether interning the record again would give this id. */
static inline bool cg_store_is_fresh(const struct cg_store *store, uint32_t id)
{
    return id - store->memory->current.first_id < store->memory->current.count;
}

/* The record, aligned for words and valid until the next intern; NULL if it has expired. */
const void *cg_store_find(const struct cg_store *store, uint32_t id, size_t *size);

/*
 * A round of keeping: what is named in it stays until the end of the next round, as far as half a
 * generation's bytes go. Returns the record if it is new to this round.
 */
const void *cg_store_keep(struct cg_store *store, uint32_t id, size_t *size);
void cg_store_end_round(struct cg_store *store);

#endif
