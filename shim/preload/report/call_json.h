/* The trace's CALL objects. */
#ifndef CG_REPORT_CALL_JSON_H
#define CG_REPORT_CALL_JSON_H

#include "preload/report/stacks_json.h"
#include "preload/state/graph.h"

/* For the history: stacks by reference, and descriptors one level deep. */
cJSON *cg_call_json_brief(const struct cg_record *call, struct cg_stack_table *table);

/* With its stacks, and the calls that enclose it. */
cJSON *cg_call_json(const struct cg_record *call);

/* For a call that is blamed: also whole descriptors and buffers. `node` is for a graph launch. */
cJSON *cg_call_json_full(const struct cg_record *call, const struct cg_node *node);

/* For a candidate far down the list: the kernel, and the one stack that tells where it is from. */
cJSON *cg_call_json_lean(const struct cg_record *call, const struct cg_node *node);

/* Sets `backward`, and the forward operation as `origin`. With a `table`, stacks go there. */
void cg_backward_set(cJSON *json, const struct cg_backward *step, struct cg_stack_table *table);

/* The call that put a node into a graph. */
cJSON *cg_origin_json(const struct cg_record *origin);

/* Fills in the status of `call`, or of a call enclosing it, that `returned` is the record of. */
void cg_call_json_returned(cJSON *call, const struct cg_record *returned);

#endif
