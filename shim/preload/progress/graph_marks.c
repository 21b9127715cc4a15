#include "preload/progress/graph_marks.h"

#include <stdlib.h>

#include "base/map.h"
#include "preload/host/references.h"
#include "preload/real/driver.h"

struct edge {
    uint32_t from;
    uint32_t to;
};

struct cg_graph_marks {
    atomic_uint references;
    struct cg_graph_marks *owner; /* of the words, if they are another's */
    struct cg_pinned *pinned;
    CUcontext context;
    struct cg_pinned_span span;
    size_t edge_count;
    struct edge *edges;
};

struct cg_graph_marks *cg_graph_marks_retain(struct cg_graph_marks *marks)
{
    if (marks)
        marks->references++;
    return marks;
}

void cg_graph_marks_release(struct cg_graph_marks *marks)
{
    if (!marks || !cg_drop_reference(&marks->references))
        return;
    if (marks->owner)
        cg_graph_marks_release(marks->owner);
    else
        cg_pinned_give(marks->pinned, marks->span);
    free(marks->edges);
    free(marks);
}

/* The older call refuses a graph with programmatic edges, which older drivers do not have. */
static bool get_edges(CUgraph graph, CUgraphNode *from, CUgraphNode *to, CUgraphEdgeData *data,
                      size_t *count)
{
    return CG_DRIVER(cuGraphGetEdges_v2, graph, from, to, data, count) == CUDA_SUCCESS ||
           CG_DRIVER(cuGraphGetEdges, graph, from, to, count) == CUDA_SUCCESS;
}

static bool number_edges(struct cg_graph_marks *marks, const CUgraphNode *units,
                         const CUgraphNode *from, const CUgraphNode *to)
{
    struct cg_map places = {0};
    bool ok = true;

    for (size_t i = 0; ok && i < marks->span.count; i++)
        ok = cg_map_put(&places, (uintptr_t)units[i], (void *)i);
    for (size_t i = 0; ok && i < marks->edge_count; i++)
        marks->edges[i] = (struct edge){(uint32_t)(size_t)cg_map_get(&places, (uintptr_t)from[i]),
                                        (uint32_t)(size_t)cg_map_get(&places, (uintptr_t)to[i])};
    cg_map_clear(&places, NULL);
    return ok;
}

static bool read_edges(struct cg_graph_marks *marks, CUgraph graph, const CUgraphNode *units)
{
    if (!get_edges(graph, NULL, NULL, NULL, &marks->edge_count))
        return false;
    if (!marks->edge_count)
        return true;

    CUgraphNode *from = calloc(marks->edge_count, sizeof *from);
    CUgraphNode *to = calloc(marks->edge_count, sizeof *to);
    CUgraphEdgeData *data = calloc(marks->edge_count, sizeof *data);
    marks->edges = calloc(marks->edge_count, sizeof *marks->edges);
    bool ok = from && to && data && marks->edges &&
              get_edges(graph, from, to, data, &marks->edge_count) &&
              number_edges(marks, units, from, to);
    free(from);
    free(to);
    free(data);
    return ok;
}

static bool add_clearing_node(const struct cg_graph_marks *marks, CUgraph graph, CUgraphNode *node)
{
    CUDA_MEMSET_NODE_PARAMS params = {
        .dst = marks->span.address,
        .elementSize = sizeof(uint32_t),
        .width = marks->span.count,
        .height = 1,
    };

    return !CG_DRIVER(cuGraphAddMemsetNode, node, graph, NULL, 0, &params, marks->context);
}

static bool add_mark_node(const struct cg_graph_marks *marks, CUgraph graph, CUgraphNode unit,
                          size_t index, CUgraphNode *node)
{
    CUstreamBatchMemOpParams write = {0};
    CUDA_BATCH_MEM_OP_NODE_PARAMS params = {
        .ctx = marks->context, .count = 1, .paramArray = &write};

    write.writeValue.operation = CU_STREAM_MEM_OP_WRITE_VALUE_32;
    write.writeValue.address = marks->span.address + index * sizeof(uint32_t);
    write.writeValue.value = 1;
    return !CG_DRIVER(cuGraphAddBatchMemOpNode, node, graph, &unit, 1, &params);
}

/* A unit waits for its predecessors' marks, or if it has none, for the marks to be cleared. */
static bool add_edges(const struct cg_graph_marks *marks, CUgraph graph, const CUgraphNode *units,
                      const CUgraphNode *added)
{
    bool *has_predecessor = calloc(marks->span.count + 1, sizeof *has_predecessor);
    bool ok = has_predecessor != NULL;

    for (size_t i = 0; ok && i < marks->edge_count; i++) {
        struct edge edge = marks->edges[i];

        has_predecessor[edge.to] = true;
        ok = !CG_DRIVER(cuGraphAddDependencies, graph, &added[1 + edge.from], &units[edge.to], 1);
    }
    for (size_t i = 0; ok && i < marks->span.count; i++)
        ok = has_predecessor[i] || !CG_DRIVER(cuGraphAddDependencies, graph, added, &units[i], 1);
    free(has_predecessor);
    return ok;
}

static bool edit_graph(const struct cg_graph_marks *marks, CUgraph graph, const CUgraphNode *units,
                       struct cg_graph_edit *edit)
{
    edit->added = calloc(marks->span.count + 1, sizeof *edit->added);
    if (!edit->added || !add_clearing_node(marks, graph, edit->added))
        return false;
    for (edit->count = 1; edit->count <= marks->span.count; edit->count++)
        if (!add_mark_node(marks, graph, units[edit->count - 1], edit->count - 1,
                           &edit->added[edit->count]))
            return false;
    return add_edges(marks, graph, units, edit->added);
}

void cg_graph_edit_undo(struct cg_graph_edit *edit)
{
    while (edit->count)
        CG_DRIVER(cuGraphDestroyNode, edit->added[--edit->count]);
    free(edit->added);
    edit->added = NULL;
}

struct cg_graph_marks *cg_graph_marks_add(CUgraph graph, const CUgraphNode *units, size_t count,
                                          CUcontext context, struct cg_pinned *pinned,
                                          struct cg_graph_marks *previous,
                                          struct cg_graph_edit *edit)
{
    struct cg_graph_marks *marks = cg_driver.cuGraphDestroyNode ? malloc(sizeof *marks) : NULL;

    if (!marks)
        return NULL;
    *marks = (struct cg_graph_marks){.references = 1, .pinned = pinned, .context = context};
    if (previous) {
        marks->owner = cg_graph_marks_retain(previous->owner ? previous->owner : previous);
        marks->context = previous->context;
        marks->span = previous->span;
    }
    if ((previous ? marks->span.count == count : cg_pinned_take(pinned, count, &marks->span)) &&
        read_edges(marks, graph, units) && edit_graph(marks, graph, units, edit))
        return marks;
    cg_graph_edit_undo(edit);
    cg_graph_marks_release(marks);
    return NULL;
}

size_t cg_graph_marks_count(const struct cg_graph_marks *marks)
{
    return marks->span.count;
}

void cg_graph_marks_read(const struct cg_graph_marks *marks, bool *running)
{
    for (size_t i = 0; i < marks->span.count; i++)
        running[i] = !marks->span.words[i];
    for (size_t i = 0; i < marks->edge_count; i++)
        if (!marks->span.words[marks->edges[i].from])
            running[marks->edges[i].to] = false;
}
