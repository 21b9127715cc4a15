/* The work that was given some addresses, for the helper to find who wrote them. */
#ifndef CG_REPORT_USES_JSON_H
#define CG_REPORT_USES_JSON_H

#include "preload/progress/uses.h"
#include "preload/report/stacks_json.h"

/*
 * The operations after the call numbered `since` that were given an address in the range, or may
 * have been. A `size` of 0 has no end. The answer has `pruned_until` and `forgotten_until` as in
 * state/uses.h, the tables `stacks` and `frames`, and `uses`, newest first. Each is a brief call
 * with: finished   if not, it may be running, on `stream`. Work that cannot have begun is left out
 *   opaque     it may have been given more addresses than are listed
 *   repeated   it stands for earlier turns too, which are forgotten
 *   node       its place in the graph that the call replays; `origin` made it
 *   kernel     with its first parameters, and `blocks`, the grid's first dimension
 *   fill       the value that a set writes, of `fill_size` bytes
 *   buffers    each `address` that it was given, as a kernel's `argument` and `field_offset`, as a
 *              library function's `operand`, or as an `end` of a copy or set, with its `bytes` and
 *              whether that `has_gaps`. With `has_others`, the same line was given other parts of
 *              that buffer earlier, which are forgotten
 */
cJSON *cg_uses_json(uint64_t address, uint64_t size, uint64_t since);

/* Whether any later work may have been given this address, even work that is still queued. */
bool cg_was_given_since(uint64_t address, uint64_t since);

/* One entry of that list, whose stacks go into `table`. */
cJSON *cg_run_json(const struct cg_run *run, struct cg_stack_table *table);

#endif
