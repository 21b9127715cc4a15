/* The few rows that say what happened. Made from a trace alone, so that they never say more. */
#ifndef CG_EXPLAIN_VERDICT_H
#define CG_EXPLAIN_VERDICT_H

#include "explain/describe/rows.h"

/*
 * `event` has `error` and `culprit`: the trace itself, or one of its later faults. With a null
 * error it is a hang. `location` says where the trace is, and may be NULL.
 */
void cg_verdict(struct cg_page *page, const cJSON *trace, const cJSON *event, const char *location);

/* `label` is the heading's: CG_PRODUCT_LABEL, or "" for an entry in a list. */
void cg_verdict_of_finding(struct cg_page *page, const cJSON *finding, const char *label,
                           const char *location);

/* On whatever the trace was written for. */
void cg_verdict_of_trace(struct cg_page *page, const cJSON *trace, const char *path);

#endif
