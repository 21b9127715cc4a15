/* The earlier launches of one launch's kernel, or the earlier replays of its graph. */
#ifndef CG_REPORT_REPEATS_JSON_H
#define CG_REPORT_REPEATS_JSON_H

#include "preload/state/record.h"
#include "trace/json.h"

/*
 * `now` is the call, and `earlier` has the last from each stack, with its `times`.
 * Both are as in the answer to "uses". NULL for other work.
 */
cJSON *cg_repeats_json(const struct cg_record *call);

#endif
