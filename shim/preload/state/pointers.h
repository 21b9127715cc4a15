/* The words in a kernel's parameters that could be addresses, and what lies at an address. */
#ifndef CG_STATE_POINTERS_H
#define CG_STATE_POINTERS_H

#include "preload/state/allocations.h"

struct cg_pointer {
    uint64_t address;
    uint32_t param;      /* its index */
    uint32_t offset;     /* within that parameter, which may be a struct */
    uint32_t param_size; /* 8 if the word is the whole parameter */
};

/* In a large struct, unused fields and padding often hold addresses from earlier calls. */
static inline bool cg_pointer_may_be_stale(const struct cg_pointer *pointer)
{
    return pointer->param_size > 64;
}

/* Below 4 MiB a word is far more likely a size or an index. */
static inline bool cg_could_be_address(uint64_t word)
{
    return word >> 22 && !(word >> 48);
}

/* Parameters are opaque: a word may be a number that looks like an address, or stale padding. */
void cg_launch_visit_pointers(const struct cg_launch *launch,
                              void (*visit)(const struct cg_pointer *pointer, void *context),
                              void *context);

enum cg_place {
    CG_PLACE_LIVE,     /* in an allocation */
    CG_PLACE_FREED,    /* in one that had been freed */
    CG_PLACE_HOST,     /* ordinary host memory */
    CG_PLACE_UNMAPPED, /* nothing in the process is there */
    CG_PLACE_UNKNOWN,  /* reserved, perhaps for device memory that the shim did not see */
};

/* Where an address led for the call numbered `seq`. Makes system calls, but no CUDA call. */
enum cg_place cg_place_of(uint64_t address, uint64_t seq, struct cg_allocation *allocation);

#endif
