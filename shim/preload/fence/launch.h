/* What the fence does about a kernel's arguments, which must be in its record. Hold no lock. */
#ifndef CG_FENCE_LAUNCH_H
#define CG_FENCE_LAUNCH_H

#include "preload/fence/canary.h"

/* The arguments that lead to buffers with a canary. */
struct cg_fenced_arguments {
    size_t count;
    struct cg_pointer items[CG_MOST_WATCHED];
};

/* Finds those, and unmaps the freed buffers among the others now rather than in their turn. */
void cg_fence_inspect(struct cg_fenced_arguments *arguments, const struct cg_record *launch);

/* Begins to watch their canaries. */
void cg_fence_watch(struct cg_watch *watch, const struct cg_fenced_arguments *arguments,
                    struct cg_record *launch, struct cg_lane *lane);

#endif
