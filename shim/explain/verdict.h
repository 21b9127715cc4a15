/* The few lines on stderr. Made from a trace alone, so that they never say what it does not. */
#ifndef CG_EXPLAIN_VERDICT_H
#define CG_EXPLAIN_VERDICT_H

#include "base/text.h"
#include "trace/json.h"

/*
 * `event` has `error` and `culprit`: the trace itself, or one of its later faults. With a null
 * error it is a hang. `whereabouts` says where the trace is.
 */
void cg_verdict(struct cg_text *text, const cJSON *trace, const cJSON *event,
                const char *whereabouts);

/* `folder` is the working directory. `whereabouts` is NULL if no trace was written. */
void cg_verdict_of_finding(struct cg_text *text, const cJSON *finding, const char *folder,
                           const char *whereabouts);

#endif
