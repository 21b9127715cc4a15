/* Whether and how the helper replays a fault of its own accord. See docs/replay.md. */
#ifndef CG_HELPER_AUTOMATIC_H
#define CG_HELPER_AUTOMATIC_H

#include "explain/memory/process.h"

/* Where the settings ask for a replay but it is not due, the trace is told why. */
bool cg_automatic_replay_is_due(const cJSON *task, cJSON *trace);

void cg_automatic_replay(const cJSON *task, cJSON *trace, struct cg_process *process,
                         int64_t deadline);

#endif
