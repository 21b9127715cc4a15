/* Draws the bad elements within their tensor. */
#ifndef CG_RENDER_HTML_ELEMENTS_H
#define CG_RENDER_HTML_ELEMENTS_H

#include "render/markup.h"

/* A figure, or nothing if the trace has no such facts. */
void cg_html_bad_elements(struct cg_html *html);

#endif
