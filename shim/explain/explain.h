/* Adds to the facts in a trace what can be worked out from them. What is there already stays. */
#ifndef CG_EXPLAIN_EXPLAIN_H
#define CG_EXPLAIN_EXPLAIN_H

#include "explain/memory/process.h"

/*
 * `process`, which may be NULL, speaks of the trace's latest fault or hang. `symbols` is a folder
 * of unstripped modules, or NULL.
 */
void cg_explain(cJSON *trace, struct cg_process *process, const char *symbols);

/* Only what needs no other file: enough to compare many traces. */
void cg_explain_briefly(cJSON *trace);

/* The rest, for a trace that was explained briefly. */
void cg_explain_further(cJSON *trace, const char *symbols);

#endif
