/* Draws the faulting address among the buffers that the blamed call was given. */
#ifndef CG_RENDER_HTML_ADDRESS_H
#define CG_RENDER_HTML_ADDRESS_H

#include "render/markup.h"

/* A figure, or nothing if the trace has no such facts. */
void cg_html_address_map(struct cg_html *html);

#endif
