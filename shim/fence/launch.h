/* What the fence does about a kernel's arguments, which must be in its record. Hold no lock. */
#ifndef CG_FENCE_LAUNCH_H
#define CG_FENCE_LAUNCH_H

#include "fence/canary.h"

/* Unmaps the freed buffers among them now, rather than when their turn comes. */
void cg_fence_expose_freed(const struct cg_record *launch);

/* Begins to watch the canaries of the live ones. */
void cg_fence_watch(struct cg_watch *watch, struct cg_record *launch, struct cg_lane *lane);

#endif
