/*
 * A breadcrumb for each node of a graph. The marks are nodes too: they are added to the program's
 * graph for the moment of instantiating or updating, and taken out again, so the program's own
 * nodes and edges stay as they were.
 */
#ifndef CG_PROGRESS_GRAPH_MARKS_H
#define CG_PROGRESS_GRAPH_MARKS_H

#include "preload/progress/pinned.h"

/* Counted by reference, and constant. Units are a graph's top-level nodes. */
struct cg_graph_marks;

/* The nodes that stand in a graph for now. */
struct cg_graph_edit {
    CUgraphNode *added; /* the one that clears the marks, then one for each unit */
    size_t count;
};

/*
 * Marks `graph`, in the same words as `previous` if that is given, so that it can update the
 * executable graph that has them. NULL, with the graph unchanged, if that cannot be done.
 */
struct cg_graph_marks *cg_graph_marks_add(CUgraph graph, const CUgraphNode *units, size_t count,
                                          CUcontext context, struct cg_pinned *pinned,
                                          struct cg_graph_marks *previous,
                                          struct cg_graph_edit *edit);

void cg_graph_edit_undo(struct cg_graph_edit *edit);

/* Both accept NULL. */
struct cg_graph_marks *cg_graph_marks_retain(struct cg_graph_marks *marks);
void cg_graph_marks_release(struct cg_graph_marks *marks);

/* Sets running[unit] for each that had begun and not finished. There must be room for all. */
size_t cg_graph_marks_count(const struct cg_graph_marks *marks);
void cg_graph_marks_read(const struct cg_graph_marks *marks, bool *running);

#endif
