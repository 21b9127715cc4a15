#include "preload/state/graph_origins.h"

#include <stdlib.h>

#include "base/map.h"
#include "preload/host/lock.h"
#include "preload/host/process.h"
#include "preload/real/driver.h"

/* The lock guards the rest. */
static CG_PROCESS_STATE struct {
    struct cg_lock_GRAPH_ORIGINS lock;
    /* Graph to a map from node to record. */
    struct cg_map graphs;
} origins;

static void release_record(void *record)
{
    cg_record_release(record);
}

static void note(CUgraph graph, CUgraphNode node, struct cg_record *call)
{
    CG_HOLD(&origins.lock);
    struct cg_map *nodes = cg_map_get(&origins.graphs, (uintptr_t)graph);
    if (!nodes) {
        nodes = calloc(1, sizeof *nodes);
        if (nodes && !cg_map_put(&origins.graphs, (uintptr_t)graph, nodes)) {
            free(nodes);
            nodes = NULL;
        }
    }
    if (nodes) {
        cg_record_release(cg_map_take(nodes, (uintptr_t)node));
        if (cg_map_put(nodes, (uintptr_t)node, call))
            cg_record_retain(call);
    }
}

struct cg_record *cg_graph_origin(CUgraph graph, CUgraphNode node)
{
    CG_HOLD(&origins.lock);
    const struct cg_map *nodes = cg_map_get(&origins.graphs, (uintptr_t)graph);
    return nodes ? cg_record_retain(cg_map_get(nodes, (uintptr_t)node)) : NULL;
}

static CUgraph ask_about_capture(CUstream stream, const CUgraphNode **last, size_t *count)
{
    CUstreamCaptureStatus status;
    CUgraph graph = NULL;
    const CUgraphEdgeData *edges;

    if (CG_DRIVER(cuStreamGetCaptureInfo_v3, stream, &status, NULL, &graph, last, &edges, count))
        CG_DRIVER(cuStreamGetCaptureInfo_v2, stream, &status, NULL, &graph, last, count);
    return graph;
}

CUgraph cg_graph_being_captured(CUstream stream)
{
    const CUgraphNode *last;
    size_t count;

    return ask_about_capture(stream, &last, &count);
}

void cg_graph_origins_captured(struct cg_record *call, CUstream stream)
{
    const CUgraphNode *last = NULL;
    size_t count = 0;
    /* What the stream's next node will depend on is the node that this call made. */
    CUgraph graph = ask_about_capture(stream, &last, &count);

    if (count != 1 || !last)
        return;

    /* A copy of no bytes makes no node. */
    struct cg_record *earlier = cg_graph_origin(graph, *last);
    if (!earlier)
        note(graph, *last, call);
    cg_record_release(earlier);
}

/* Notes under `owner` the origin of each node of `clone`. */
static void copy_origins(CUgraph owner, CUgraph clone, CUgraph original)
{
    cg_lock(&origins.lock);
    const struct cg_map *nodes = cg_map_get(&origins.graphs, (uintptr_t)original);
    cg_unlock(&origins.lock);

    /* Only this thread may be using the original: graphs are not thread-safe. */
    CUgraphNode *live;
    size_t count;
    if (!nodes || !cg_graph_list_nodes(original, &live, &count))
        return;
    for (size_t i = 0; i < count; i++) {
        struct cg_record *call = cg_map_get(nodes, (uintptr_t)live[i]);
        CUgraphNode twin;

        if (call && CG_DRIVER(cuGraphNodeFindInClone, &twin, live[i], clone) == CUDA_SUCCESS)
            note(owner, twin, call);
    }
    free(live);
}

void cg_graph_origins_added(struct cg_record *call)
{
    CUgraph graph = (CUgraph)cg_record_arg(call, CG_ROLE_GRAPH);
    CUgraph child = (CUgraph)cg_record_arg(call, CG_ROLE_SOURCE);
    CUgraphNode node = (CUgraphNode)cg_record_word(call, CG_ROLE_RESULT);
    CUgraph embedded;

    note(graph, node, call);
    if (child && CG_DRIVER(cuGraphChildGraphNodeGetGraph, node, &embedded) == CUDA_SUCCESS)
        copy_origins(graph, embedded, child);
}

void cg_graph_origins_cloned(CUgraph clone, CUgraph original)
{
    copy_origins(clone, clone, original);
}

void cg_graph_origins_forget(CUgraph graph)
{
    cg_lock(&origins.lock);
    struct cg_map *nodes = cg_map_take(&origins.graphs, (uintptr_t)graph);
    cg_unlock(&origins.lock);
    if (nodes)
        cg_map_clear(nodes, release_record);
    free(nodes);
}
