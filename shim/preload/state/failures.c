#include "preload/state/failures.h"

#include <string.h>

#include "preload/host/lock.h"
#include "preload/host/process.h"
#include "preload/state/tally.h"

struct list {
    struct cg_failure items[CG_MOST_FAILURES];
    size_t count;
};

/* The lock guards the rest. */
static CG_PROCESS_STATE struct {
    struct cg_lock_FAILURES lock;
    struct list lists[2];
} failures;

bool cg_failures_add(enum cg_era era, struct cg_record *record, bool is_echo)
{
    struct list *list = &failures.lists[era];
    bool keeps_newest = era == CG_BEFORE_FAULT;

    CG_HOLD(&failures.lock);
    for (size_t i = 0; i < list->count; i++) {
        const struct cg_record *known = list->items[i].record;

        if (known->status == record->status && cg_record_same_site(known, record)) {
            list->items[i].count++;
            return false;
        }
    }
    if (list->count == CG_MOST_FAILURES) {
        cg_tally_add(CG_TALLY_DROPPED_ERRORS, keeps_newest ? list->items[0].count : 1);
        if (!keeps_newest)
            return false;
        cg_record_release(list->items[0].record);
        memmove(list->items, list->items + 1, --list->count * sizeof *list->items);
    }
    list->items[list->count++] = (struct cg_failure){cg_record_retain(record), 1, is_echo};
    return true;
}

size_t cg_failures_copy(enum cg_era era, struct cg_failure copies[CG_MOST_FAILURES])
{
    CG_HOLD(&failures.lock);
    size_t count = failures.lists[era].count;
    for (size_t i = 0; i < count; i++) {
        copies[i] = failures.lists[era].items[i];
        cg_record_retain(copies[i].record);
    }
    return count;
}
