/* Arguments and other values of a trace as text. The order of its keys never shows. */
#ifndef CG_RENDER_VALUES_H
#define CG_RENDER_VALUES_H

#include "explain/describe/rows.h"

/* Appends a value on one line, ending with "..." after about `limit` bytes. */
void cg_value_inline(struct cg_text *text, const cJSON *value, size_t limit);

/* Appends "(name=value, ...)" in the order of the function's signature. */
void cg_arguments_inline(struct cg_text *text, const cJSON *call, size_t limit);

/* Adds lines, with a large value spread over several. */
void cg_arguments_block(struct cg_page *page, const cJSON *call, int indent);

#endif
