#include "state/history.h"

#include <stdlib.h>

#include "base/lock.h"
#include "base/options.h"
#include "base/process.h"
#include "base/util.h"

struct ring {
    struct cg_record **slots;
    size_t next;
    uint64_t added;
};

static CG_PROCESS_STATE struct cg_lock lock;
static CG_PROCESS_STATE struct ring rings[2];

struct cg_record *cg_history_add(struct cg_record *record, bool is_work)
{
    struct ring *ring = &rings[is_work];
    struct cg_record *oldest = NULL;

    cg_lock(&lock);
    if (CG_UNLIKELY(!ring->slots))
        ring->slots = calloc((size_t)cg_options.history, sizeof *ring->slots);
    if (ring->slots) {
        oldest = ring->slots[ring->next];
        ring->slots[ring->next] = cg_record_retain(record);
        if (++ring->next == (size_t)cg_options.history)
            ring->next = 0;
        /* By the time that a record drops out, it has left the caches. */
        __builtin_prefetch(ring->slots[ring->next], 1);
    }
    ring->added++;
    cg_unlock(&lock);
    if (oldest)
        cg_record_prefetch(oldest);
    return oldest;
}

static int by_seq(const void *left, const void *right)
{
    uint64_t a = (*(struct cg_record *const *)left)->seq;
    uint64_t b = (*(struct cg_record *const *)right)->seq;

    return (a > b) - (a < b);
}

uint64_t cg_history_visit(void (*visit)(const struct cg_record *record, void *context),
                          void *context)
{
    struct cg_record **records = calloc((size_t)cg_options.history * 2, sizeof *records);
    size_t count = 0;

    cg_lock(&lock);
    uint64_t added = rings[0].added + rings[1].added;
    for (size_t ring = 0; records && ring < CG_COUNT(rings); ring++)
        for (int64_t i = 0; rings[ring].slots && i < cg_options.history; i++)
            if (rings[ring].slots[i])
                records[count++] = cg_record_retain(rings[ring].slots[i]);
    cg_unlock(&lock);

    if (count)
        qsort(records, count, sizeof *records, by_seq);
    for (size_t i = 0; i < count; i++) {
        visit(records[i], context);
        cg_record_release(records[i]);
    }
    free(records);
    return added - count;
}
