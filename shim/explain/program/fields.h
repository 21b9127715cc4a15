/* The pointers and numbers inside the structs that a kernel takes by value. */
#ifndef CG_EXPLAIN_PROGRAM_FIELDS_H
#define CG_EXPLAIN_PROGRAM_FIELDS_H

#include "trace/json.h"

/* Gives the call's `params` their `fields`, and its buffers their names. See code/layout.h. */
void cg_fields_set(cJSON *call, const cJSON *layout);

/* For a fault near NULL: null fields become buffers too, and no one argument is blamed. */
void cg_fields_explain_null(cJSON *event);

#endif
