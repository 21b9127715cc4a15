/* All the work that is known to have run, or that may have: finished or not, and graphs' nodes. */
#ifndef CG_PROGRESS_USES_H
#define CG_PROGRESS_USES_H

#include "preload/state/uses.h"

struct cg_run {
    const struct cg_operation *operation; /* a node's is that of the call that made the node */
    const struct cg_operation *replay;    /* of a node's graph; else NULL */
    size_t node;                          /* its place in the graph */
    bool is_finished;
    uint64_t stream; /* unless it is finished */
};

/*
 * In no order. Work that cannot have begun is left out, unless it is wanted. A replay is visited
 * itself only if some of its nodes are no longer known.
 */
struct cg_uses_limits cg_progress_visit_runs(void (*visit)(const struct cg_run *run, void *context),
                                             void *context, bool wants_queued);

#endif
