/*
 * Host memory that the GPU writes its breadcrumbs to, one mapping per context. It is the shim's own
 * mapping rather than the driver's, so it stays readable whatever becomes of the context.
 */
#ifndef CG_PROGRESS_PINNED_H
#define CG_PROGRESS_PINNED_H

#include <stdatomic.h>
#include <stdbool.h>

#include "api/generated/driver.h"
#include "preload/host/lock.h"

struct cg_pinned {
    struct cg_lock_PINNED lock;
    _Atomic uint32_t *words; /* NULL if the memory could not be had */
    CUdeviceptr address;
    unsigned char *taken;
    size_t next;
    unsigned openings;
};

/* Some of its words. */
struct cg_pinned_span {
    _Atomic uint32_t *words;
    CUdeviceptr address;
    size_t count;
    unsigned opening; /* of the pinned memory, when it was taken */
};

/* For the calling thread's context. A closed one may be opened again, and is then empty. */
bool cg_pinned_open(struct cg_pinned *pinned);

/* After the context has ended: gives the pages back. They still read, as zero. */
void cg_pinned_close(struct cg_pinned *pinned);

/* Thread-safe. False if there is no room. */
bool cg_pinned_take(struct cg_pinned *pinned, size_t count, struct cg_pinned_span *span);

/* Takes the same words as before the pinned memory was closed. Before any new ones are taken. */
void cg_pinned_take_again(struct cg_pinned *pinned, struct cg_pinned_span *span);

void cg_pinned_give(struct cg_pinned *pinned, struct cg_pinned_span span);

#endif
