/* The recent calls on the page: as a timeline for each stream, and as a table. */
#ifndef CG_RENDER_HTML_HISTORY_H
#define CG_RENDER_HTML_HISTORY_H

#include "render/markup.h"

void cg_html_timeline(struct cg_html *html);
void cg_html_recent_calls(struct cg_html *html);

#endif
