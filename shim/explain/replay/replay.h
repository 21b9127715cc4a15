/* Runs the blamed launch again, and adds what that shows to the trace as `culprit.replay`. */
#ifndef CG_EXPLAIN_REPLAY_REPLAY_H
#define CG_EXPLAIN_REPLAY_REPLAY_H

#include "replay/bundles.h"
#include "replay/runner.h"

/*
 * `event` has been explained. Of several candidates, one that faults alike becomes the first.
 * Without `may_tell_values` nothing is added that would give a value in device memory away.
 */
void cg_replay_explain(cJSON *event, struct cg_runner *runner, struct cg_bundles *bundles,
                       bool may_tell_values);

#endif
