/* What a report is made from, and its three forms. */
#ifndef CG_RENDER_VIEW_H
#define CG_RENDER_VIEW_H

#include "base/text.h"
#include "render/colour.h"
#include "trace/json.h"

/* The texts are printable lines, laid out like verdicts; any but `verdict` may be empty. */
struct cg_view {
    struct cg_text overview;   /* of the latest job, if there are several traces */
    struct cg_text verdict;    /* of `trace` */
    struct cg_text others;     /* verdicts on other failures, and other jobs */
    struct cg_text unreadable; /* a line for each bad file */
    const cJSON *trace;        /* the one that is shown in full */
    int recent_calls;
    bool shows_all_frames;
};

void cg_view_as_terminal(struct cg_text *out, const struct cg_view *view,
                         const struct cg_colours *colours);
void cg_view_as_markdown(struct cg_text *out, const struct cg_view *view);
void cg_view_as_html(struct cg_text *out, const struct cg_view *view);

/* A page on `text`, with paths relative to the trace's working directory. */
#define CG_VIEW_PAGE(text, view)                                                                   \
    {                                                                                              \
        text, cg_json_text(cg_json_get((view)->trace, "process"), "directory"), 0                  \
    }

#endif
