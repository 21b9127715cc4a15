/* Draws the way to the fault, from the work that wrote the bad value or freed the buffer. */
#ifndef CG_RENDER_HTML_WAY_H
#define CG_RENDER_HTML_WAY_H

#include "render/markup.h"

/* A figure, or nothing if the trace has no such facts. */
void cg_html_way(struct cg_html *html);

#endif
