/* Has the helper program explain a trace. The caller holds the report's lock. */
#ifndef CG_REPORT_HELPER_H
#define CG_REPORT_HELPER_H

#include "preload/progress/suspects.h"
#include "trace/json.h"

/* trace/message.h says what `task` holds. `suspects` are those of its event, or NULL. */
struct cg_helper_job {
    cJSON *task;
    cJSON **trace; /* replaced by the explained one */
    const struct cg_suspects *suspects;
};

/* Waits for it. Returns NULL once it has printed, or else what went wrong, to follow its name. */
const char *cg_helper_run(struct cg_helper_job job);

#endif
