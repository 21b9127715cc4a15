/* The trace's `cause.value`. `room` is how many values from memory it may hold. */
#ifndef CG_EXPLAIN_CAUSE_VALUE_JSON_H
#define CG_EXPLAIN_CAUSE_VALUE_JSON_H

#include "explain/cause/lead.h"

cJSON *cg_checked_value_json(const struct cg_bad_value *found, const cJSON *call, int room);
cJSON *cg_lead_json(const struct cg_lead *lead, int room);

#endif
