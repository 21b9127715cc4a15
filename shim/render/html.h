/* A report as one self-contained page. */
#ifndef CG_RENDER_HTML_H
#define CG_RENDER_HTML_H

#include "render/view.h"

void cg_view_as_html(struct cg_text *out, const struct cg_view *view);

#endif
