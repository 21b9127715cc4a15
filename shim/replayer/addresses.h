/* Getting the addresses that a bundle's memory had, so that no pointer needs changing. */
#ifndef CG_REPLAYER_ADDRESSES_H
#define CG_REPLAYER_ADDRESSES_H

#include "bundle/bundle.h"

/* Addresses that are taken as one. */
struct cg_span {
    uint64_t start;
    uint64_t end;
    bool is_host;   /* for the host's pages, which are finer than the GPU's */
    bool is_needed; /* the launch has a pointer into it */
    bool is_held;
};

/* In order, and without overlap. */
struct cg_spans {
    struct cg_span *items;
    size_t count;
};

struct cg_spans cg_spans_of(const struct cg_bundle *bundle);

/* NULL unless one is held there. */
const struct cg_span *cg_span_at(struct cg_spans spans, uint64_t address);

/* Keeps the loader off those that are needed. Returns one that is taken, or NULL. */
const struct cg_span *cg_spans_hold(struct cg_spans spans);

/* Before cuInit: the driver never gives out addresses that it found taken then. */
void cg_spans_release(struct cg_spans spans);

/* Has the driver reserve them, except the host's. Returns one that is needed but taken, or NULL. */
const struct cg_span *cg_spans_reserve(struct cg_spans spans);

/* Sees to it that nothing gets mapped there, if nothing is yet. */
void cg_address_keep_empty(uint64_t address);

#endif
