/* Memory in a trace: the allocations, and what a call's arguments point into. */
#ifndef CG_REPORT_MEMORY_JSON_H
#define CG_REPORT_MEMORY_JSON_H

#include "preload/report/stacks_json.h"
#include "preload/state/allocations.h"
#include "preload/state/devices.h"
#include "preload/state/graph.h"

/* With its stacks in full. */
cJSON *cg_allocation_json(const struct cg_allocation *allocation);

/* The pointer-like arguments of a call, or of the graph node that it replayed. */
cJSON *cg_buffers_json(const struct cg_record *call, const struct cg_node *node);

/* One such entry, for any address as of the call numbered `seq`. */
cJSON *cg_place_json(uint64_t address, uint64_t seq);

/*
 * `kept` says what has held the address from that call until now: one tensor's "block", or an
 * "allocation" that may be a pool. NULL if it has been freed.
 */
cJSON *cg_kept_json(uint64_t address, uint64_t seq);

/* What is live, by device. The last of `bytes` is for host memory. */
struct cg_memory_totals {
    uint64_t live;
    uint64_t unlisted;
    uint64_t bytes[CG_MOST_DEVICES + 1];
};

/* The largest live allocations and the latest freed ones. */
cJSON *cg_allocations_json(struct cg_stack_table *table, struct cg_memory_totals *totals);

#endif
