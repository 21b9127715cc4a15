/* What the asserts in PyTorch's own kernels check. */
#ifndef CG_EXPLAIN_HINTS_ASSERT_HINTS_H
#define CG_EXPLAIN_HINTS_ASSERT_HINTS_H

#include "base/text.h"
#include "trace/json.h"

/* Appends a hint and returns its kind; NULL if the kernel is not one of those. */
const char *cg_hint_at_assert(struct cg_text *message, const cJSON *kernel, bool is_exact);

#endif
