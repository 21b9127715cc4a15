#include "preload/state/history.h"

#include <stdlib.h>

#include "base/options.h"
#include "base/util.h"
#include "preload/host/lock.h"
#include "preload/host/process.h"

/*
 * Threads take the shards in turn, and each shard is a whole history. A record is then released by
 * the thread that made it, which spares fetching it and its descriptors from another core.
 */
#define SHARDS 8
#define KINDS 2

struct ring {
    struct cg_record **slots;
    size_t next;
};

struct shard {
    _Alignas(CG_CACHE_LINE) struct cg_lock_HISTORY lock;
    struct ring rings[KINDS];
    uint64_t added;
};

struct entry {
    struct cg_record *record;
    size_t kind;
};

/* Each shard has its own lock. */
static CG_PROCESS_STATE struct {
    struct shard shards[SHARDS];
    atomic_uint threads;
} history;
static CG_THREAD_STATE struct shard *own;

static size_t after(size_t slot)
{
    return slot + 1 < (size_t)cg_options.history ? slot + 1 : 0;
}

/* A record has left the caches by the time it drops out, so it is fetched back step by step. */
static void prefetch_oldest(const struct ring *ring)
{
    size_t slot = ring->next;

    for (int depth = CG_RECORD_DEPTHS; depth-- > 0 && ring->slots[slot]; slot = after(slot))
        cg_record_prefetch(ring->slots[slot], depth);
}

struct cg_record *cg_history_add(struct cg_record *record, bool is_work)
{
    if (CG_UNLIKELY(!own))
        own = &history.shards[history.threads++ % SHARDS];

    struct ring *ring = &own->rings[is_work];
    struct cg_record *oldest = NULL;
    CG_HOLD(&own->lock);
    if (CG_UNLIKELY(!ring->slots))
        ring->slots = calloc((size_t)cg_options.history, sizeof *ring->slots);
    if (ring->slots) {
        oldest = ring->slots[ring->next];
        ring->slots[ring->next] = cg_record_retain(record);
        ring->next = after(ring->next);
        prefetch_oldest(ring);
    }
    own->added++;
    return oldest;
}

static int by_seq(const void *left, const void *right)
{
    uint64_t a = ((const struct entry *)left)->record->seq;
    uint64_t b = ((const struct entry *)right)->record->seq;

    return (a > b) - (a < b);
}

/* Returns how many calls the shard was given. */
static uint64_t gather(struct shard *shard, struct entry *entries, size_t *count)
{
    CG_HOLD(&shard->lock);
    uint64_t added = shard->added;
    for (size_t kind = 0; entries && kind < KINDS; kind++) {
        struct cg_record **slots = shard->rings[kind].slots;

        for (int64_t i = 0; slots && i < cg_options.history && slots[i]; i++)
            entries[(*count)++] = (struct entry){cg_record_retain(slots[i]), kind};
    }
    return added;
}

uint64_t cg_history_visit(void (*visit)(const struct cg_record *record, void *context),
                          void *context)
{
    struct entry *entries = calloc((size_t)cg_options.history * KINDS * SHARDS, sizeof *entries);
    int64_t left[KINDS] = {0};
    uint64_t unlisted = 0;
    size_t count = 0;

    for (size_t i = 0; i < SHARDS; i++)
        unlisted += gather(&history.shards[i], entries, &count);
    for (size_t i = 0; i < count; i++)
        left[entries[i].kind]++;
    if (count)
        qsort(entries, count, sizeof *entries, by_seq);
    for (size_t i = 0; i < count; i++) {
        if (left[entries[i].kind]-- <= cg_options.history) {
            visit(entries[i].record, context);
            unlisted--;
        }
        cg_record_release(entries[i].record);
    }
    free(entries);
    return unlisted;
}
