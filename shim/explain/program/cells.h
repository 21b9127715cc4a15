/* Frames in a notebook's cells, whose numbers and text only the live interpreter knows. */
#ifndef CG_EXPLAIN_PROGRAM_CELLS_H
#define CG_EXPLAIN_PROGRAM_CELLS_H

#include "explain/memory/process.h"

/* Sets `cell` in each such frame. Returns the cells' text, or NULL; the caller deletes it. */
cJSON *cg_cells_learn(cJSON *trace, struct cg_process *process);

/* Gives the frame its `source`, if it is in one of these cells. Accepts NULL. */
void cg_cells_quote(const cJSON *cells, cJSON *frame);

#endif
