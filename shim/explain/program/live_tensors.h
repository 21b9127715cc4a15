/* Matches the blamed work with the tensors and modules that the program's Python still has. */
#ifndef CG_EXPLAIN_PROGRAM_LIVE_TENSORS_H
#define CG_EXPLAIN_PROGRAM_LIVE_TENSORS_H

#include "explain/memory/process.h"

/* Sets `tensor` and `module` in the event's first call and in its cause, once that is known. */
void cg_live_tensors_explain(cJSON *event, struct cg_process *process);

#endif
