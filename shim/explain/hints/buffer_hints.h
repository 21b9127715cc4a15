/* What a faulting call's buffers suggest. Each appends a hint and returns its kind, or NULL. */
#ifndef CG_EXPLAIN_HINTS_BUFFER_HINTS_H
#define CG_EXPLAIN_HINTS_BUFFER_HINTS_H

#include "base/text.h"
#include "trace/json.h"

const char *cg_hint_at_32_bits(struct cg_text *message, const cJSON *call);
const char *cg_hint_at_grid(struct cg_text *message, const cJSON *call);
const char *cg_hint_at_end(struct cg_text *message, const cJSON *call);
const char *cg_hint_at_alignment(struct cg_text *message, const cJSON *call);

#endif
