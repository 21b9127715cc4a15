/* The library's task for its helper, which trace/message.h describes. */
#ifndef CG_EXPLAIN_TASK_H
#define CG_EXPLAIN_TASK_H

#include "explain/describe/rows.h"
#include "explain/memory/process.h"

/* The fault or hang to explain: the trace, or one of its later faults. NULL if there is none. */
cJSON *cg_task_event(const cJSON *task, const cJSON *trace);

/*
 * Makes the rows, and replaces the trace's file. The first page is for warnings, which do not
 * concern the result of a run. The caller frees both. `process` may be NULL.
 */
void cg_task_conclude(const cJSON *task, cJSON *trace, struct cg_process *process,
                      struct cg_page pages[2]);

#endif
