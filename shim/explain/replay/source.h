/* Completes the line of a kernel that Triton or CuPy compiled, from the program's objects. */
#ifndef CG_EXPLAIN_REPLAY_SOURCE_H
#define CG_EXPLAIN_REPLAY_SOURCE_H

#include "explain/memory/process.h"

/* For a replay's place, and an exception's. Without `may_quote` no source text is added. */
void cg_device_source_explain(cJSON *event, struct cg_process *process, bool may_quote);

#endif
