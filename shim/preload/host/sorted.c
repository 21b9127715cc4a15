#include "preload/host/sorted.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"

#define LEAF_ITEMS 64

struct item {
    uint64_t key;
    void *value;
};

/* A leaf is never empty. */
struct cg_sorted_branch {
    uint64_t first_key;
    size_t count;
    struct item *leaf;
};

/* The last branch that starts at or below the key, or else the first. There must be one. */
static struct cg_sorted_branch *branch_for(const struct cg_sorted *table, uint64_t key)
{
    struct cg_sorted_branch *branch = table->branches;

    for (size_t left = table->count; left > 1; left -= left / 2)
        branch += branch[left / 2].first_key <= key ? left / 2 : 0;
    return branch;
}

static size_t count_up_to(const struct cg_sorted_branch *branch, uint64_t key)
{
    size_t at = 0;

    for (size_t left = branch->count; left > 1; left -= left / 2)
        at += branch->leaf[at + left / 2].key <= key ? left / 2 : 0;
    return at + (branch->count && branch->leaf[at].key <= key);
}

/* Empty, for the caller to fill. NULL without memory. */
static struct cg_sorted_branch *insert_branch(struct cg_sorted *table, size_t at)
{
    struct cg_sorted_branch *branches =
        cg_array_with_room(table->branches, table->count, &table->capacity, sizeof *branches);

    if (!branches)
        return NULL;
    table->branches = branches;

    struct item *leaf = malloc(LEAF_ITEMS * sizeof *leaf);
    struct cg_sorted_branch *branch = table->branches + at;
    if (!leaf)
        return NULL;
    memmove(branch + 1, branch, (table->count++ - at) * sizeof *branch);
    *branch = (struct cg_sorted_branch){.leaf = leaf};
    return branch;
}

static void remove_branch(struct cg_sorted *table, struct cg_sorted_branch *branch)
{
    free(branch->leaf);
    memmove(branch, branch + 1,
            (--table->count - (size_t)(branch - table->branches)) * sizeof *branch);
}

/* Returns the half where the key belongs, or NULL without memory. */
static struct cg_sorted_branch *split(struct cg_sorted *table, size_t at, uint64_t key)
{
    struct cg_sorted_branch *upper = insert_branch(table, at + 1);

    if (!upper)
        return NULL;

    struct cg_sorted_branch *lower = upper - 1;
    lower->count = upper->count = LEAF_ITEMS / 2;
    memcpy(upper->leaf, lower->leaf + lower->count, upper->count * sizeof *upper->leaf);
    upper->first_key = upper->leaf->key;
    return key < upper->first_key ? lower : upper;
}

bool cg_sorted_add(struct cg_sorted *table, uint64_t key, void *value)
{
    struct cg_sorted_branch *branch =
        table->count ? branch_for(table, key) : insert_branch(table, 0);

    if (branch && branch->count == LEAF_ITEMS)
        branch = split(table, (size_t)(branch - table->branches), key);
    if (!branch)
        return false;

    size_t at = count_up_to(branch, key);
    memmove(branch->leaf + at + 1, branch->leaf + at,
            (branch->count++ - at) * sizeof *branch->leaf);
    branch->leaf[at] = (struct item){key, value};
    branch->first_key = branch->leaf->key;
    return true;
}

static void merge_if_sparse(struct cg_sorted *table, struct cg_sorted_branch *lower)
{
    struct cg_sorted_branch *upper = lower + 1;

    if (upper == table->branches + table->count || lower->count + upper->count > LEAF_ITEMS / 2)
        return;
    memcpy(lower->leaf + lower->count, upper->leaf, upper->count * sizeof *upper->leaf);
    lower->count += upper->count;
    remove_branch(table, upper);
}

void *cg_sorted_take(struct cg_sorted *table, uint64_t key)
{
    struct cg_sorted_branch *branch = table->count ? branch_for(table, key) : NULL;
    size_t after = branch ? count_up_to(branch, key) : 0;

    if (!after || branch->leaf[after - 1].key != key)
        return NULL;

    void *value = branch->leaf[after - 1].value;
    memmove(branch->leaf + after - 1, branch->leaf + after,
            (branch->count-- - after) * sizeof *branch->leaf);
    if (!branch->count) {
        remove_branch(table, branch);
        return value;
    }
    branch->first_key = branch->leaf->key;
    merge_if_sparse(table, branch == table->branches ? branch : branch - 1);
    return value;
}

void *cg_sorted_at_or_below(const struct cg_sorted *table, uint64_t key)
{
    const struct cg_sorted_branch *branch = table->count ? branch_for(table, key) : NULL;
    size_t after = branch ? count_up_to(branch, key) : 0;

    return after ? branch->leaf[after - 1].value : NULL;
}

void *cg_sorted_at_or_above(const struct cg_sorted *table, uint64_t key)
{
    if (!table->count)
        return NULL;

    const struct cg_sorted_branch *branch = branch_for(table, key);
    size_t at = key ? count_up_to(branch, key - 1) : 0;
    if (at < branch->count)
        return branch->leaf[at].value;
    return ++branch < table->branches + table->count ? branch->leaf->value : NULL;
}

void cg_sorted_clear(struct cg_sorted *table, void (*release)(void *value))
{
    for (size_t i = 0; i < table->count; i++) {
        for (size_t at = 0; at < table->branches[i].count; at++)
            release(table->branches[i].leaf[at].value);
        free(table->branches[i].leaf);
    }
    free(table->branches);
    *table = (struct cg_sorted){0};
}
