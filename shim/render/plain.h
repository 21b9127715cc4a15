/* The two forms of a report that are made of plain text: for the terminal, and Markdown. */
#ifndef CG_RENDER_PLAIN_H
#define CG_RENDER_PLAIN_H

#include "render/colour.h"
#include "render/view.h"

void cg_view_as_terminal(struct cg_text *out, const struct cg_view *view,
                         const struct cg_colours *colours);
void cg_view_as_markdown(struct cg_text *out, const struct cg_view *view);

#endif
