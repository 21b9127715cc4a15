/* What a report is made from. */
#ifndef CG_RENDER_VIEW_H
#define CG_RENDER_VIEW_H

#include "explain/describe/rows.h"

/* Any page but `verdict` may be empty. */
struct cg_view {
    struct cg_page overview;   /* of the latest job, if there are several traces */
    struct cg_page verdict;    /* of `trace` */
    struct cg_page others;     /* verdicts on other failures, and other jobs */
    struct cg_page unreadable; /* a line for each bad file or closed folder */
    const cJSON *trace;        /* the one that is shown in full */
    bool is_incomplete;        /* not for a closed folder alone, such as lost+found */
    int recent_calls;
    bool shows_all_frames;
};

#endif
