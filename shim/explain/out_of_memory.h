/* What a process asked for when it ran out of memory, and which lines held the most. */
#ifndef CG_EXPLAIN_OUT_OF_MEMORY_H
#define CG_EXPLAIN_OUT_OF_MEMORY_H

#include "explain/describe/rows.h"

/* `facts` are those of preload/report/out_of_memory.c. */
void cg_out_of_memory_rows(struct cg_page *page, cJSON *facts);

#endif
