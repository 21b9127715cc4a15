/* The steps around a call that enqueues work: its place in a lane, its breadcrumb, the wait. */
#ifndef CG_PROGRESS_WORK_H
#define CG_PROGRESS_WORK_H

#include "preload/progress/wait.h"

/* Lives on the calling thread's stack from before the real call until after the wait. */
struct cg_work {
    struct cg_wait wait;
    struct cg_op *op; /* NULL if the work is not followed; not to be used once it is enqueued */
    bool is_captured;
    bool will_wait;
    bool has_turn;
};

/* Whether work on this stream goes into a graph, or would be refused because of a capture. */
bool cg_stream_is_capturing(CUstream stream);

/* Before the real call. Takes over the references to `graph` and `marks`, which may be NULL. */
void cg_work_begin(struct cg_work *work, struct cg_record *record, struct cg_graph *graph,
                   struct cg_graph_marks *marks);

/* Straight after it. Returns a sticky error if leaving the breadcrumb met one. */
CUresult cg_work_enqueued(struct cg_work *work, int status);

/* Last: in block mode waits for the work, up to a deadline. Returns a sticky error or success. */
CUresult cg_work_finish(struct cg_work *work, struct cg_record *record);

#endif
