/* The parts of a report as plain text. Each appends printable lines, or nothing. */
#ifndef CG_RENDER_SECTIONS_H
#define CG_RENDER_SECTIONS_H

#include "render/view.h"

void cg_section_verdict(struct cg_text *text, const cJSON *trace, const char *path);
void cg_section_findings(struct cg_text *text, const struct cg_view *view);
void cg_section_errors(struct cg_text *text, const struct cg_view *view);
void cg_section_process(struct cg_text *text, const struct cg_view *view);

#endif
