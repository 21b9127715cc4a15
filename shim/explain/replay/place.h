/* Where in its kernel a launch faults: the line, the thread and the address. */
#ifndef CG_EXPLAIN_REPLAY_PLACE_H
#define CG_EXPLAIN_REPLAY_PLACE_H

#include "bundle/bundle.h"
#include "explain/replay/fault.h"
#include "replay/runner.h"

/*
 * Runs `request` again, for core dumps and under compute-sanitizer as far as that tells more.
 * `bundle` is the request's, and `fault` the one to look for among several. Returns a trace's
 * `replay.place`, which has only `problem` if nothing was learnt.
 */
cJSON *cg_replay_locate(struct cg_runner *runner, const struct cg_replay_request *request,
                        const struct cg_bundle *bundle, struct cg_fault fault);

#endif
