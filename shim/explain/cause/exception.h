/* What the GPU itself reported: an exception, an assertion, or why nothing is known. */
#ifndef CG_EXPLAIN_CAUSE_EXCEPTION_H
#define CG_EXPLAIN_CAUSE_EXCEPTION_H

#include "explain/describe/rows.h"
#include "explain/memory/process.h"

/* Whether the error is a failed assertion, under whichever code the driver gave it. */
bool cg_is_assertion(const cJSON *error);

/* `event` has `error` and `culprit`. */

/* Adds `error.device_code`, from the cubin that the process has. */
void cg_exception_explain(cJSON *event, struct cg_process *process);

/* After all reading: adds `error.internals` if the driver would not give device memory. */
void cg_internals_explain(cJSON *event, struct cg_process *process);

/* These return whether they had anything to say. */

/* "why" and "limit", for an exception. */
bool cg_exception_why(struct cg_page *page, const cJSON *event);

/* "limit", for an access through NULL by a kernel that calls malloc. */
bool cg_exception_heap(struct cg_page *page, const cJSON *event);

/* "assertion" */
bool cg_assertion_row(struct cg_page *page, const cJSON *event);

/* "not known" */
bool cg_internals_row(struct cg_page *page, const cJSON *event);

#endif
