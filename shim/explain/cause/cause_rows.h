/* The rows that say why, from `culprit.cause` and the error's access. */
#ifndef CG_EXPLAIN_CAUSE_CAUSE_ROWS_H
#define CG_EXPLAIN_CAUSE_CAUSE_ROWS_H

#include "explain/describe/rows.h"

/* `event` has `error` and `culprit`. Returns whether there was anything to say. */
bool cg_cause_rows(struct cg_page *page, const cJSON *event);

/* One row if reading the memory was cut short. */
void cg_cause_stopped_row(struct cg_page *page, const cJSON *event);

/* Whether the rows speak of this one of the first call's buffers. */
bool cg_cause_mentions(const cJSON *culprit, const cJSON *buffer);

/* Whether those rows say that the fault fell in an argument that had been freed. */
bool cg_cause_is_freed_argument(const cJSON *culprit);

#endif
