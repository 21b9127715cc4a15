/* The parts of an event: the trace itself, or one of its `later_faults`. NULL if one is missing. */
#ifndef CG_EXPLAIN_DESCRIBE_EVENT_H
#define CG_EXPLAIN_DESCRIBE_EVENT_H

#include "trace/json.h"

static inline cJSON *cg_blamed_calls(const cJSON *event)
{
    return cg_json_get(cg_json_get(event, "culprit"), "calls");
}

/* The guilty call, or the likeliest candidate. */
static inline cJSON *cg_first_blamed(const cJSON *event)
{
    return cg_json_first(cg_blamed_calls(event));
}

/* A member of `culprit.cause`. */
static inline cJSON *cg_cause_part(const cJSON *event, const char *name)
{
    return cg_json_get(cg_json_get(cg_json_get(event, "culprit"), "cause"), name);
}

static inline cJSON *cg_replay_of(const cJSON *event)
{
    return cg_json_get(cg_json_get(event, "culprit"), "replay");
}

#endif
