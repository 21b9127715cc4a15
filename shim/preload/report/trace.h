/* Builds a trace from the host's records. docs/trace.schema.json describes it. */
#ifndef CG_REPORT_TRACE_H
#define CG_REPORT_TRACE_H

#include "preload/progress/suspects.h"
#include "preload/rules/findings.h"
#include "trace/json.h"

/* `noticed_by` is NULL if the monitor met the error. */
cJSON *cg_error_json(int code, int device, const struct cg_record *noticed_by);
cJSON *cg_suspect_json(const struct cg_suspects *suspects, size_t index, bool is_full);
cJSON *cg_culprit_json(const struct cg_suspects *suspects);

/* The state of the process now. Takes over `error` and `culprit`, which may be NULL. */
cJSON *cg_trace_new(const char *reason, cJSON *error, cJSON *culprit);

/*
 * Brings findings, other errors and counts up to date; the rest stays as it was, with what the
 * helper added. Returns whether there is anything that the helper has not seen.
 */
bool cg_trace_refresh(cJSON *trace);

/* Enough of a trace to explain the findings at these ascending indices, which keep their places. */
cJSON *cg_trace_excerpt(const cJSON *indices);

/* If the monitor met the error first, `noticed_by` is the first call that returned it. */
void cg_trace_program_told(cJSON *trace, const struct cg_record *call);

/* Fills in the status of a blamed call that had not returned when the trace was made. */
void cg_trace_call_returned(cJSON *trace, const struct cg_record *call);

/* Says once, and notes for the trace, if there is a Python whose stacks cannot be read. */
void cg_trace_note_python(void);

#endif
