/* The parts of a report that speak of calls, as printable lines. */
#ifndef CG_RENDER_CALLS_H
#define CG_RENDER_CALLS_H

#include "explain/describe/page.h"
#include "render/view.h"

/* How many of the candidates are shown in full. */
#define CG_MOST_DETAILED_CALLS 3

enum cg_mark { CG_UNMARKED, CG_CULPRIT, CG_CANDIDATE, CG_STUCK, CG_NOTICED, CG_FAILED };

/* What the verdict makes of one of the recent calls, and the word for it. */
enum cg_mark cg_mark_of(const cJSON *trace, const cJSON *call);
const char *cg_mark_name(enum cg_mark mark);

/* Appends the kernel with its shape, or the function with its arguments. */
void cg_call_inline(struct cg_page *page, const cJSON *call, size_t limit);

/* A blamed call's arguments, and those of the calls around it. */
void cg_call_arguments(struct cg_page *page, const cJSON *call);

/* Visits the buffers that deserve to be shown, the suspect ones first. */
void cg_call_visit_buffers(const cJSON *call, void (*visit)(const cJSON *buffer, void *context),
                           void *context);

void cg_section_arguments(struct cg_page *page, const struct cg_view *view);
void cg_section_stacks(struct cg_page *page, const struct cg_view *view);

#endif
