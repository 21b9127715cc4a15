/* Runs a launch that faults with some of its data changed, to learn what the fault depends on. */
#ifndef CG_EXPLAIN_REPLAY_EXPERIMENT_H
#define CG_EXPLAIN_REPLAY_EXPERIMENT_H

#include "bundle/bundle.h"
#include "explain/replay/fault.h"
#include "replay/runner.h"

struct cg_experiment {
    struct cg_runner *runner;
    int fd;
    const struct cg_bundle *bundle; /* what `fd` holds */
    const cJSON *call;              /* what it was made of */
    struct cg_fault fault;          /* the one that is said to stay */
};

/* Sets `confirmed` or `refuted` in a trace's `cause.value`, if a replay shows either. */
void cg_experiment_on_value(const struct cg_experiment *experiment, cJSON *value);

/* A trace's `replay.depends_on`. NULL if nothing was shown. */
cJSON *cg_experiment_on_buffers(const struct cg_experiment *experiment);

#endif
