/* The replays that the library's task asks for, whether the helper or `cudaguard run` does them. */
#ifndef CG_EXPLAIN_TASK_REPLAYS_H
#define CG_EXPLAIN_TASK_REPLAYS_H

#include "replay/bundles.h"
#include "replay/runner.h"

/* The caller gives `runner` its program, deadline and client; the task and the trace, the rest. */
void cg_replay_for_task(const cJSON *task, cJSON *trace, struct cg_runner *runner,
                        struct cg_bundles *bundles);

#endif
