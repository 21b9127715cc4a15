/* The few facts that the library prints itself when the helper does not. */
#ifndef CG_REPORT_BRIEF_H
#define CG_REPORT_BRIEF_H

#include "trace/json.h"

/* Both come from the task and the trace that the helper was given. `problem` is the helper's. */
void cg_brief_print(const cJSON *task, const cJSON *trace, const char *problem);

#endif
