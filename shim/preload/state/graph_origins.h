/* Which call made each node of the graphs that the program holds. Thread-safe. */
#ifndef CG_STATE_GRAPH_ORIGINS_H
#define CG_STATE_GRAPH_ORIGINS_H

#include "api/generated/driver.h"
#include "preload/state/record.h"

/* The graph that the stream is capturing into, or NULL. */
CUgraph cg_graph_being_captured(CUstream stream);

/* Each follows a successful call. */
void cg_graph_origins_captured(struct cg_record *call, CUstream stream);
void cg_graph_origins_added(struct cg_record *call);
void cg_graph_origins_cloned(CUgraph clone, CUgraph original);

/* Comes before the real call, since another thread may be given the handle at once. */
void cg_graph_origins_forget(CUgraph graph);

/* With a reference for the caller; NULL if unknown. `graph` is the top-level one. */
struct cg_record *cg_graph_origin(CUgraph graph, CUgraphNode node);

#endif
