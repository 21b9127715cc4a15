/* An ordered table from a 64-bit key to a pointer. Starts as {0}; its owner locks it. */
#ifndef CG_HOST_SORTED_H
#define CG_HOST_SORTED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Two levels of arrays: tsearch's trees cost a cache miss a level, and cannot find a neighbour. */
struct cg_sorted {
    struct cg_sorted_branch *branches;
    size_t count;
    size_t capacity;
};

/* Adds a key that is absent. False without memory. */
bool cg_sorted_add(struct cg_sorted *table, uint64_t key, void *value);

/* Returns the value that was removed, or NULL. */
void *cg_sorted_take(struct cg_sorted *table, uint64_t key);

/* The value of the nearest key on that side, or NULL. */
void *cg_sorted_at_or_below(const struct cg_sorted *table, uint64_t key);
void *cg_sorted_at_or_above(const struct cg_sorted *table, uint64_t key);

/* Empties the table, passing each value to `release`. */
void cg_sorted_clear(struct cg_sorted *table, void (*release)(void *value));

#endif
