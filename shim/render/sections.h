/* The parts of a report below the verdict. Each adds rows, or none. */
#ifndef CG_RENDER_SECTIONS_H
#define CG_RENDER_SECTIONS_H

#include "render/view.h"

void cg_section_findings(struct cg_page *page, const struct cg_view *view);
void cg_section_errors(struct cg_page *page, const struct cg_view *view);
void cg_section_process(struct cg_page *page, const struct cg_view *view);

#endif
