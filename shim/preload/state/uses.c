#include "preload/state/uses.h"

#include <stdlib.h>
#include <string.h>

#include "preload/host/lock.h"
#include "preload/host/process.h"
#include "preload/state/blocks.h"
#include "preload/state/uses_pruning.h"

#define BATCH_BYTES 4096
/* About 13,000 operations. */
#define LOG_BYTES (2 << 20)
/* About 2,000 stay whatever became of their buffers, so that a value can be followed back. */
#define RECENT_BYTES (LOG_BYTES / 8)
/* So many stay only to say how often their line has launched their kernel. */
#define MOST_SPARED 2048

_Static_assert(sizeof(union cg_operation_room) <= BATCH_BYTES, "any operation fits in a batch");

/* The lock guards the rest. */
static CG_PROCESS_STATE struct {
    struct cg_lock_USES lock;
    struct cg_operations finished;
    struct cg_uses_limits limits;
    unsigned stacks_age;
} uses;

static void sweep(void)
{
    size_t kept = 0;

    for (size_t at = 0, size; at < uses.finished.used; at += size) {
        struct cg_operation *operation = (void *)(uses.finished.bytes + at);

        size = operation->size;
        if (operation->is_dropped) {
            cg_kernel_release(cg_operation_kernel(operation));
        } else {
            memmove(uses.finished.bytes + kept, operation, size);
            kept += size;
        }
    }
    uses.finished.used = kept;
}

/* The newest call among the operations that start in the first `bytes`. */
static uint64_t newest_within(size_t bytes)
{
    struct cg_operations part = {uses.finished.bytes, bytes};
    uint64_t newest = 0;

    CG_OPERATIONS_EACH (operation, &part)
        newest = CG_MAX(newest, operation->seq);
    return newest;
}

static void forget_oldest(size_t bytes)
{
    uint64_t until = newest_within(bytes);

    uses.limits.forgotten_until = CG_MAX(uses.limits.forgotten_until, until);
    CG_OPERATIONS_EACH (operation, &uses.finished)
        operation->is_dropped = operation->seq <= until;
}

/* Each step costs more, and loses more, than the one before. A steady loop needs only the first. */
static void make_room(void)
{
    cg_uses_drop_repeats(&uses.finished);
    sweep();
    if (uses.finished.used <= LOG_BYTES / 2)
        return;

    uint64_t until = newest_within(uses.finished.used - RECENT_BYTES);
    uses.limits.pruned_until = CG_MAX(uses.limits.pruned_until, until);
    cg_uses_drop_outdated(&uses.finished, until);
    uses.limits.has_uncounted |= !cg_uses_keep_counts(&uses.finished, MOST_SPARED);
    sweep();
    if (uses.finished.used <= LOG_BYTES - LOG_BYTES / 4)
        return;
    forget_oldest(uses.finished.used - LOG_BYTES / 2);
    uses.limits.has_uncounted |= !cg_uses_keep_counts(&uses.finished, 0);
    sweep();
}

static void keep_maker(const struct cg_allocation *buffer, void *unused)
{
    (void)unused;
    if (buffer->freed.function)
        return;
    cg_stacks_keep(buffer->made.stacks);
    /* It tells a pool's segment from a plain buffer. */
    cg_stacks_keep((struct cg_stacks){.native = buffer->made.stacks.native});
}

/* A line that ran once, long ago, would otherwise make way for newer ones. */
static void keep_stacks(void)
{
    uses.stacks_age = cg_stacks_age();
    cg_blocks_visit_live(keep_maker, NULL);
    cg_allocations_visit(keep_maker, NULL);
    CG_OPERATIONS_EACH (operation, &uses.finished) {
        cg_stacks_keep(operation->stacks);
        cg_stacks_keep((struct cg_stacks){.python = operation->backward.forward});
    }
    cg_stacks_end_round();
}

void cg_uses_flush(struct cg_operations *batch)
{
    if (!batch->used)
        return;
    cg_lock(&uses.lock);
    if (CG_UNLIKELY(!uses.finished.bytes))
        uses.finished.bytes = malloc(LOG_BYTES);
    if (uses.finished.used + batch->used > LOG_BYTES)
        make_room();
    if (uses.finished.bytes) {
        memcpy(uses.finished.bytes + uses.finished.used, batch->bytes, batch->used);
        uses.finished.used += batch->used;
    }
    if (CG_UNLIKELY(uses.stacks_age != cg_stacks_age()))
        keep_stacks();
    cg_unlock(&uses.lock);
    batch->used = 0;
}

void cg_uses_add(struct cg_operations *batch, const struct cg_operation *operation)
{
    if (CG_UNLIKELY(!batch->bytes) && !(batch->bytes = malloc(BATCH_BYTES)))
        return;
    if (batch->used + operation->size > BATCH_BYTES)
        cg_uses_flush(batch);
    cg_kernel_retain(cg_operation_kernel(operation));
    memcpy(batch->bytes + batch->used, operation, operation->size);
    batch->used += operation->size;
}

void cg_uses_forget_until(uint64_t seq)
{
    CG_HOLD(&uses.lock);
    uses.limits.forgotten_until = CG_MAX(uses.limits.forgotten_until, seq);
    uses.limits.has_uncounted = true;
}

struct cg_uses_limits cg_uses_copy(struct cg_operations *copy)
{
    cg_lock(&uses.lock);
    cg_uses_drop_repeats(&uses.finished);
    sweep();

    struct cg_uses_limits known = uses.limits;
    *copy = (struct cg_operations){malloc(uses.finished.used + 1), 0};
    known.has_uncounted |= !copy->bytes;
    if (!copy->bytes)
        known.forgotten_until = cg_record_last_seq();
    else if ((copy->used = uses.finished.used))
        memcpy(copy->bytes, uses.finished.bytes, copy->used);
    CG_OPERATIONS_EACH (operation, copy)
        cg_kernel_retain(cg_operation_kernel(operation));
    cg_unlock(&uses.lock);
    return known;
}

void cg_uses_free(struct cg_operations *copy)
{
    CG_OPERATIONS_EACH (operation, copy)
        cg_kernel_release(cg_operation_kernel(operation));
    free(copy->bytes);
}
