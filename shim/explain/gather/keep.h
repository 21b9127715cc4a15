/* CUDAGUARD_BUNDLE: the blamed launch, kept beside the trace. */
#ifndef CG_EXPLAIN_GATHER_KEEP_H
#define CG_EXPLAIN_GATHER_KEEP_H

#include "explain/describe/rows.h"
#include "explain/memory/process.h"

/* Reading the process's memory takes no longer. */
#define CG_KEEPING_SECONDS 2

/*
 * For the first suspect of the trace's last fault. The culprit's `bundle` says where it went, or
 * why there is none. `trace_path` is NULL if the trace has no file.
 */
void cg_bundle_keep(struct cg_process *process, cJSON *trace, const char *trace_path);

void cg_bundle_row(struct cg_page *page, const cJSON *event);

#endif
