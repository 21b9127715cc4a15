/* The blamed calls on the page: their buffers against their allocations, and their stacks. */
#ifndef CG_RENDER_HTML_CALL_H
#define CG_RENDER_HTML_CALL_H

#include "render/markup.h"

void cg_html_blamed_calls(struct cg_html *html);

#endif
