/* What the process had mapped, and whose it was. */
#ifndef CG_EXPLAIN_GATHER_SPACE_H
#define CG_EXPLAIN_GATHER_SPACE_H

#include "bundle/bundle.h"
#include "trace/json.h"

enum cg_owner {
    CG_OWNER_DRIVER, /* or a graph, or the device's heap: no allocation of the program lies there */
    CG_OWNER_PROGRAM,
    CG_OWNER_OTHER_GPU,
    CG_OWNER_OTHER_PROCESS,
};

struct cg_region {
    struct cg_bundle_range range;
    enum cg_owner owner;
    bool has_contents;
};

/* By address, without overlap. Starts as {0}. */
struct cg_space {
    struct cg_region *regions;
    size_t count;
    size_t capacity;
};

/* From the library's answer to "address-space", for a launch on that device. */
void cg_space_build(struct cg_space *space, const cJSON *answer, int device);

/* The GPU could not use this address, though it may be closed to writes only, or mapped since. */
void cg_space_exclude(struct cg_space *space, uint64_t address);

/* NULL if nothing was mapped there. */
struct cg_region *cg_space_at(const struct cg_space *space, uint64_t address);

/* Gives the bundle its ranges. */
void cg_space_export(const struct cg_space *space, struct cg_bundle *bundle);

#endif
