/*
 * The program's executable graphs. The table is thread-safe; one graph is not, as in CUDA itself,
 * except that several threads may launch it.
 */
#ifndef CG_PROGRESS_EXECUTABLES_H
#define CG_PROGRESS_EXECUTABLES_H

#include "preload/progress/graph_marks.h"
#include "preload/state/graph.h"

/* A graph between the two halves of instantiating or updating. */
struct cg_graph_draft {
    CUgraphNode *units;
    size_t count;
    struct cg_graph *graph;
    struct cg_graph_marks *marks;
    struct cg_graph_edit edit;
};

/* Before the real call: reads the graph and, where that is wanted and possible, marks it. */
void cg_executable_draft(struct cg_graph_draft *draft, const struct cg_record *call);

/* Takes the marks out again, for a second try without. False if there were none. */
bool cg_executable_unmark(struct cg_graph_draft *draft);

/* After the real call. */
void cg_executable_commit(struct cg_graph_draft *draft, const struct cg_record *call, int status);

/* After a successful change of one node. */
void cg_executable_update_node(struct cg_record *call);
void cg_executable_enable_node(struct cg_record *call);

/* Before a launch: checks the graph's memory, and gives references to what will run, or NULLs. */
void cg_executable_replay(struct cg_record *call, struct cg_graph **graph,
                          struct cg_graph_marks **marks);

/* A reference to the nodes that have this version, if an executable graph still has them. */
struct cg_graph *cg_executable_graph(uint64_t version);

/* Before the real call. */
void cg_executable_destroying(uint64_t handle);

#endif
