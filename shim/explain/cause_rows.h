/* The rows that say why, from `culprit.cause` and the error's access. */
#ifndef CG_EXPLAIN_CAUSE_ROWS_H
#define CG_EXPLAIN_CAUSE_ROWS_H

#include "explain/rows.h"

/* `event` has `error` and `culprit`. Returns whether there was anything to say. */
bool cg_cause_rows(struct cg_page *page, const cJSON *event);

/* One row if reading the memory was cut short. */
void cg_cause_stopped_row(struct cg_page *page, const cJSON *event);

/* Whether the rows speak of this one of the first call's buffers. */
bool cg_cause_mentions(const cJSON *culprit, const cJSON *buffer);

#endif
