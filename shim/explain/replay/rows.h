/* The rows for what a replay showed. */
#ifndef CG_EXPLAIN_REPLAY_ROWS_H
#define CG_EXPLAIN_REPLAY_ROWS_H

#include "explain/describe/rows.h"

/* "in kernel", "called by" and "access", for a `replay.place`. False if it tells nothing. */
bool cg_replay_place_rows(struct cg_page *page, const cJSON *place);

/* The first two for an event, from a replay or else from the program's own exception. */
void cg_device_place_rows(struct cg_page *page, const cJSON *event);

/* "replay": how it ended, unless other rows say so, and what the fault depends on. */
void cg_replay_outcome_row(struct cg_page *page, const cJSON *event);

#endif
