/*
 * A replay that has to wait until its process has gone is left with `cudaguard run`. The bundles
 * wait as descriptors in a socket in the run's folder, so they stay in memory, and go with the run.
 */
#ifndef CG_REPLAY_HANDOVER_H
#define CG_REPLAY_HANDOVER_H

#include "replay/bundles.h"

/* The socket, or -1. It holds only a few handovers, and refuses more. */
int cg_handover_listen(const char *run_folder);

/* Never waits. `task` is the helper's. */
bool cg_handover_give(const char *run_folder, const cJSON *task, const struct cg_bundles *bundles);

/* The next task and its bundles, for the caller to free; or NULL. Never waits. */
cJSON *cg_handover_take(int listener, struct cg_bundles *bundles);

#endif
