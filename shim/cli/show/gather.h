/* Reads the traces that `show` was given, and makes a view of them. */
#ifndef CG_CLI_SHOW_GATHER_H
#define CG_CLI_SHOW_GATHER_H

#include "render/view.h"

struct cg_request {
    char **paths;
    int path_count;
    const char *job;     /* NULL for all */
    const char *symbols; /* may be NULL */
    bool is_public;
    bool reads_sources; /* even files that are not shown to be those that ran */
};

/* Says on stderr what cannot be read. The view's `trace` is NULL if nothing could. */
void cg_gather(struct cg_view *view, const struct cg_request *request);

void cg_view_free(struct cg_view *view);

#endif
