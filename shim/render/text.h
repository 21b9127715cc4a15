/* Rows as lines of text. */
#ifndef CG_RENDER_TEXT_H
#define CG_RENDER_TEXT_H

#include "explain/describe/rows.h"
#include "render/colour.h"

/* Each appends whole lines. `colours` may be NULL. */
void cg_row_as_text(struct cg_text *out, const struct cg_row *row,
                    const struct cg_colours *colours);
void cg_page_as_text(struct cg_text *out, const struct cg_page *page,
                     const struct cg_colours *colours);

#endif
