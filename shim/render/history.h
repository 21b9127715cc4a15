/* The recent calls as a listing. */
#ifndef CG_RENDER_HISTORY_H
#define CG_RENDER_HISTORY_H

#include "render/view.h"

void cg_section_recent_calls(struct cg_page *page, const struct cg_view *view);

#endif
