/* The memory that a copy or a set covers, whichever of the many functions asked for it. */
#ifndef CG_STATE_COPY_ENDS_H
#define CG_STATE_COPY_ENDS_H

#include "preload/state/record.h"

struct cg_copy_shape {
    uint64_t width; /* in elements */
    uint64_t height;
    uint64_t depth;
    uint64_t element_size;
};

struct cg_copy_end {
    const char *name;
    uint64_t address;
    bool is_device; /* as the caller claims */
    uint64_t pitch;
    uint64_t slice_rows;
    uint64_t x; /* in bytes */
    uint64_t y;
    uint64_t z;
    bool is_source;
};

struct cg_copy_region {
    const struct cg_copy_end *end;
    const struct cg_copy_shape *shape;
    __int128 low; /* bytes from the address to the first that is touched */
    __int128 high;
};

typedef void (*cg_copy_visitor)(const struct cg_copy_region *region, void *context);

/* Returns whether the call is a copy or a set, and could be read. Empty regions are left out. */
bool cg_copy_visit_ends(const struct cg_record *call, cg_copy_visitor visit, void *context);

#endif
