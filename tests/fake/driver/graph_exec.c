/* Executable graphs: a private clone, which each launch spreads over queues. */
#include "internal.h"

struct CUgraphExec_st {
    CUgraph graph;
    struct mark last_launch;
};

/* `visit` is `walk` while a node's ancestors are being searched, and one more afterwards. */
static bool reaches_cycle(const struct node_list *nodes, uint64_t walk)
{
    for (size_t i = 0; i < nodes->count; i++) {
        CUgraphNode node = nodes->items[i];
        if (node->visit == walk + 1)
            continue;
        if (node->visit == walk)
            return true;
        node->visit = walk;
        if (reaches_cycle(&node->dependencies, walk) ||
            (node->child && reaches_cycle(&node->child->nodes, walk)))
            return true;
        node->visit = walk + 1;
    }
    return false;
}

static CUresult instantiate(CUgraphExec *exec, CUgraph graph)
{
    REQUIRE(exec && handle_is(GRAPH, graph), INVALID_VALUE);
    uint64_t walk = unique_id();
    unique_id(); /* reserves walk + 1 */
    REQUIRE(!reaches_cycle(&graph->nodes, walk), INVALID_VALUE);
    *exec = handle_new(EXEC, sizeof(**exec));
    (*exec)->graph = graph_clone(graph);
    return CUDA_SUCCESS;
}

API(cuGraphInstantiateWithFlags, , 11040, CUgraphExec *exec, CUgraph graph, uint64_t flags UNUSED)
{
    ENTER(NEEDS_CONTEXT);
    return instantiate(exec, graph);
}

STREAM_API(cuGraphInstantiateWithParams, , _ptsz, 12000, (exec, graph, params), CUgraphExec *exec,
           CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *params)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(params, INVALID_VALUE);
    CUresult status = instantiate(exec, graph);
    params->hErrNode_out = NULL;
    params->result_out = status ? CUDA_GRAPH_INSTANTIATE_ERROR : CUDA_GRAPH_INSTANTIATE_SUCCESS;
    return status;
}

API(cuGraphExecDestroy, , 10000, CUgraphExec exec)
{
    ENTER(NEEDS_HEALTH);
    REQUIRE(handle_is(EXEC, exec), INVALID_VALUE);
    graph_free(exec->graph);
    handle_free(EXEC, exec);
    return CUDA_SUCCESS;
}

static void submit_graph(CUgraph graph, struct queue *queue);

/* A chain stays on one queue and every other branch gets its own, so that branches overlap. */
static void submit_node(CUgraphNode node, struct mark start, uint64_t walk)
{
    const struct node_list *after = &node->dependencies;
    struct queue *lane = NULL;

    if (node->visit == walk)
        return;
    node->visit = walk;
    for (size_t i = 0; i < after->count; i++)
        submit_node(after->items[i], start, walk);
    for (size_t i = 0; i < after->count; i++) {
        struct mark done = after->items[i]->done;
        if (done.count == done.queue->submitted)
            lane = done.queue;
    }
    if (!lane) {
        lane = queue_acquire(start.queue->context, false);
        queue_wait(lane, start);
    }
    for (size_t i = 0; i < after->count; i++)
        queue_wait(lane, after->items[i]->done);
    if (node->child)
        submit_graph(node->child, lane);
    for (unsigned i = 0; i < node->batch_count; i++)
        queue_push(lane, &(struct work){.kind = MEMORY_OP, .memory_op = node->batch[i]});
    queue_push(lane, &node->work);
    node->done = queue_mark(lane);
    if (node->event)
        node->event->mark = node->done;
}

static void submit_graph(CUgraph graph, struct queue *queue)
{
    struct mark start = queue_mark(queue);
    uint64_t walk = unique_id();

    for (size_t i = 0; i < graph->nodes.count; i++)
        submit_node(graph->nodes.items[i], start, walk);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct mark done = graph->nodes.items[i]->done;
        if (done.count == done.queue->submitted) {
            queue_wait(queue, done);
            done.queue->owned = false;
        }
    }
}

STREAM_API(cuGraphLaunch, , _ptsz, 10000, (exec, stream), CUgraphExec exec, CUstream stream)
{
    ENTER(NEEDS_INIT);
    TRY(stream_resolve(&stream));
    REQUIRE(handle_is(EXEC, exec), INVALID_VALUE);
    TRY(stream_order(stream));
    /* Launches of one executable graph never overlap, even on different streams. */
    queue_wait(stream->queue, exec->last_launch);
    submit_graph(exec->graph, stream->queue);
    exec->last_launch = queue_mark(stream->queue);
    return CUDA_SUCCESS;
}

/* Nodes are paired by the order in which they were added. */
static CUgraphExecUpdateResult compare(CUgraph old, CUgraph new, CUgraphNode *mismatch)
{
    if (old->nodes.count != new->nodes.count)
        return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
    for (size_t i = 0; i < old->nodes.count; i++)
        old->nodes.items[i]->index = new->nodes.items[i]->index = i;
    for (size_t i = 0; i < old->nodes.count; i++) {
        CUgraphNode before = old->nodes.items[i], after = *mismatch = new->nodes.items[i];
        if (before->type != after->type)
            return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
        if (before->dependencies.count != after->dependencies.count)
            return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
        for (size_t j = 0; j < before->dependencies.count; j++) {
            if (before->dependencies.items[j]->index != after->dependencies.items[j]->index)
                return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
        }
        CUgraphExecUpdateResult inner = before->child
                                            ? compare(before->child, after->child, mismatch)
                                            : CU_GRAPH_EXEC_UPDATE_SUCCESS;
        if (inner != CU_GRAPH_EXEC_UPDATE_SUCCESS)
            return inner;
    }
    *mismatch = NULL;
    return CU_GRAPH_EXEC_UPDATE_SUCCESS;
}

API(cuGraphExecUpdate, _v2, 12000, CUgraphExec exec, CUgraph graph,
    CUgraphExecUpdateResultInfo *info)
{
    ENTER(NEEDS_HEALTH);
    REQUIRE(handle_is(EXEC, exec) && handle_is(GRAPH, graph) && info, INVALID_VALUE);
    info->errorNode = info->errorFromNode = NULL;
    info->result = compare(exec->graph, graph, &info->errorNode);
    REQUIRE(info->result == CU_GRAPH_EXEC_UPDATE_SUCCESS, GRAPH_EXEC_UPDATE_FAILURE);

    /* Nodes are still addressed through the graph that was instantiated. */
    CUgraph updated = graph_clone(graph);
    for (size_t i = 0; i < updated->nodes.count; i++)
        updated->nodes.items[i]->original_id = exec->graph->nodes.items[i]->original_id;
    graph_free(exec->graph);
    exec->graph = updated;
    return CUDA_SUCCESS;
}

API(cuGraphExecKernelNodeSetParams, _v2, 12000, CUgraphExec exec, CUgraphNode original,
    const CUDA_KERNEL_NODE_PARAMS_v2 *config)
{
    ENTER(NEEDS_HEALTH);
    REQUIRE(handle_is(EXEC, exec), INVALID_VALUE);
    CUgraphNode node = graph_find_clone(exec->graph, original);
    REQUIRE(node && node->type == CU_GRAPH_NODE_TYPE_KERNEL, INVALID_VALUE);
    return launch_prepare(&node->work, config);
}
