/* The model's lines behind work that torch.compile generated. Dynamo's graphs are asked for them.
 */
#ifndef CG_EXPLAIN_PROGRAM_COMPILED_H
#define CG_EXPLAIN_PROGRAM_COMPILED_H

#include "explain/describe/rows.h"
#include "explain/memory/process.h"

/* Sets `compiled_from` for the first blamed calls, and for the work that wrote the bad value. */
void cg_compiled_explain(cJSON *event, struct cg_process *process);

/* "why", for an index that comes from no tensor. Returns whether there is one. */
bool cg_computed_index_row(struct cg_page *page, const cJSON *event);

/* "not known", if the first blamed call is generated and has no line of the model. */
void cg_compiled_unknown_row(struct cg_page *page, const cJSON *event);

#endif
