/* Stream capture, and the calls that it forbids. A forbidden call also invalidates the capture. */
#include "internal.h"

struct capture {
    uint64_t id, thread;
    CUstreamCaptureMode mode;
    CUstream origin;
    CUgraph graph;
    bool owns_graph, invalidated;
    struct capture *next;
};

static struct capture *open_captures;
static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

static CUresult invalidate(struct capture *capture, CUresult error)
{
    capture->invalidated = true;
    return error;
}

static struct capture *capture_of_event(CUevent event)
{
    struct capture *capture = open_captures;
    while (capture && capture->id != event->capture_id)
        capture = capture->next;
    return capture;
}

CUresult capture_check_unsafe_call(void)
{
    CUresult status = CUDA_SUCCESS;
    if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return status;
    for (struct capture *capture = open_captures; capture; capture = capture->next) {
        bool own = capture->thread == thread_id();
        if (own ? capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED
                : capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
                      thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL)
            status = invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return status;
}

CUresult capture_check_context(CUcontext context)
{
    CUresult status = CUDA_SUCCESS;
    for (struct capture *capture = open_captures; capture; capture = capture->next) {
        if (capture->origin->context == context)
            status = invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return status;
}

/* The legacy stream cannot be used while a stream that it would wait for is capturing. */
static CUresult check_legacy(CUstream stream, bool invalidates)
{
    CUresult status = CUDA_SUCCESS;
    if (!open_captures || stream != stream->context->legacy)
        return status;
    FOR_EACH_HANDLE(STREAM, CUstream, other)
    {
        if (other->capture && other->context == stream->context && other->queue->blocking) {
            other->capture->invalidated |= invalidates;
            status = CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
        }
    }
    return status;
}

/* For uses of a stream that cannot be captured. */
CUresult capture_check_stream(CUstream stream)
{
    if (stream->capture)
        return invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return check_legacy(stream, true);
}

CUresult capture_check_event(CUevent event)
{
    struct capture *capture = capture_of_event(event);
    if (capture)
        return invalidate(capture, CUDA_ERROR_CAPTURED_EVENT);
    REQUIRE(!event->capture_id, INVALID_VALUE);
    return capture_check_unsafe_call();
}

CUresult capture_add(CUstream stream, const struct work *work)
{
    REQUIRE(!stream->capture->invalidated, STREAM_CAPTURE_INVALIDATED);
    CUgraphNode node = graph_add(stream->capture->graph, &stream->frontier, work);
    list_clear(&stream->frontier);
    list_add(&stream->frontier, node);
    return CUDA_SUCCESS;
}

CUresult capture_record(CUstream stream, CUevent event)
{
    REQUIRE(!stream->capture->invalidated, STREAM_CAPTURE_INVALIDATED);
    event->capture_id = stream->capture->id;
    list_clear(&event->frontier);
    list_merge(&event->frontier, &stream->frontier);
    return CUDA_SUCCESS;
}

CUresult capture_join(CUstream stream, CUevent event)
{
    struct capture *capture = capture_of_event(event);
    if (!capture) {
        REQUIRE(!event->capture_id, INVALID_VALUE);
        bool recorded = event->mark.queue != NULL;
        return recorded ? invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION)
                        : CUDA_SUCCESS;
    }
    REQUIRE(!capture->invalidated, STREAM_CAPTURE_INVALIDATED);
    if (stream == stream->context->legacy)
        return invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    if (stream->capture && stream->capture != capture)
        return invalidate(capture, invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_MERGE));
    stream->capture = capture;
    list_merge(&stream->frontier, &event->frontier);
    return CUDA_SUCCESS;
}

static void close_capture(struct capture *capture)
{
    FOR_EACH_HANDLE(STREAM, CUstream, stream)
    {
        if (stream->capture == capture) {
            stream->capture = NULL;
            list_clear(&stream->frontier);
        }
    }
    struct capture **link = &open_captures;
    while (*link != capture)
        link = &(*link)->next;
    *link = capture->next;
    if (capture->owns_graph)
        graph_free(capture->graph);
    free(capture);
}

void capture_abandon(CUstream stream)
{
    if (stream->capture && stream->capture->origin == stream)
        close_capture(stream->capture);
    list_clear(&stream->frontier);
}

static CUresult begin(CUstream stream, CUgraph graph, const struct node_list *dependencies,
                      CUstreamCaptureMode mode)
{
    TRY(stream_resolve(&stream));
    REQUIRE((unsigned)mode <= CU_STREAM_CAPTURE_MODE_RELAXED, INVALID_VALUE);
    REQUIRE(stream != stream->context->legacy, STREAM_CAPTURE_UNSUPPORTED);
    REQUIRE(!stream->capture, ILLEGAL_STATE);
    struct capture *capture = allocate_zeroed(sizeof(*capture));
    *capture = (struct capture){.id = unique_id(),
                                .thread = thread_id(),
                                .mode = mode,
                                .origin = stream,
                                .graph = graph ? graph : graph_new(),
                                .owns_graph = !graph,
                                .next = open_captures};
    stream->capture = open_captures = capture;
    list_merge(&stream->frontier, dependencies);
    return CUDA_SUCCESS;
}

STREAM_API(cuStreamBeginCapture, _v2, _ptsz, 10010, (stream, mode), CUstream stream,
           CUstreamCaptureMode mode)
{
    ENTER(NEEDS_INIT);
    return begin(stream, NULL, &(struct node_list){0}, mode);
}

STREAM_API(cuStreamBeginCaptureToGraph, , _ptsz, 12030, (stream, graph, after, edges, count, mode),
           CUstream stream, CUgraph graph, const CUgraphNode *after,
           const CUgraphEdgeData *edges UNUSED, size_t count, CUstreamCaptureMode mode)
{
    ENTER(NEEDS_INIT);
    TRY(graph_check_nodes(graph, after, count));
    return begin(stream, graph, &(struct node_list){(CUgraphNode *)after, count}, mode);
}

/* Only for a graph that is still empty. */
API(cuStreamBeginRecaptureToGraph, , 13030, CUstream stream, CUstreamCaptureMode mode,
    CUgraph graph, void *callback UNUSED, void *data UNUSED)
{
    ENTER(NEEDS_INIT);
    return begin(stream, graph, &(struct node_list){0}, mode);
}

/* The stream does not count as capturing, and what it is given runs at once. */
API(cuStreamBeginCaptureToCig, , 13010, CUstream stream, CUstreamCigCaptureParams *params UNUSED)
{
    ENTER(NEEDS_INIT);
    return stream_resolve(&stream);
}

API(cuStreamEndCaptureToCig, , 13010, CUstream stream)
{
    ENTER(NEEDS_INIT);
    return stream_resolve(&stream);
}

static void visit_ancestors(const struct node_list *nodes, uint64_t visit)
{
    for (size_t i = 0; i < nodes->count; i++) {
        if (nodes->items[i]->visit != visit) {
            nodes->items[i]->visit = visit;
            visit_ancestors(&nodes->items[i]->dependencies, visit);
        }
    }
}

static CUresult check_complete(const struct capture *capture)
{
    REQUIRE(capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture->thread == thread_id(),
            STREAM_CAPTURE_WRONG_THREAD);
    REQUIRE(!capture->invalidated, STREAM_CAPTURE_INVALIDATED);
    uint64_t joined = unique_id();
    visit_ancestors(&capture->origin->frontier, joined);
    FOR_EACH_HANDLE(STREAM, CUstream, stream)
    {
        for (size_t i = 0; stream->capture == capture && i < stream->frontier.count; i++)
            REQUIRE(stream->frontier.items[i]->visit == joined, STREAM_CAPTURE_UNJOINED);
    }
    return CUDA_SUCCESS;
}

STREAM_API(cuStreamEndCapture, , _ptsz, 10000, (stream, graph), CUstream stream, CUgraph *graph)
{
    ENTER(NEEDS_INIT);
    TRY(stream_resolve(&stream));
    struct capture *capture = stream->capture;
    if (graph)
        *graph = NULL;
    REQUIRE(capture, ILLEGAL_STATE);
    if (capture->origin != stream)
        return invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    CUresult status = check_complete(capture);
    if (status == CUDA_SUCCESS && graph) {
        *graph = capture->graph;
        capture->owns_graph = false;
    }
    close_capture(capture);
    return status;
}

API(cuThreadExchangeStreamCaptureMode, , 10010, CUstreamCaptureMode *mode)
{
    ENTER(NEEDS_INIT);
    REQUIRE(mode && (unsigned)*mode <= CU_STREAM_CAPTURE_MODE_RELAXED, INVALID_VALUE);
    CUstreamCaptureMode previous = thread_mode;
    thread_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}

static CUresult get_info(CUstream stream, CUstreamCaptureStatus *status, uint64_t *id,
                         CUgraph *graph, const CUgraphNode **after, size_t *count)
{
    TRY(stream_resolve(&stream));
    REQUIRE(status, INVALID_VALUE);
    TRY(check_legacy(stream, false));
    const struct capture *capture = stream->capture;
    if (!capture || capture->invalidated) {
        *status = capture ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_NONE;
        return CUDA_SUCCESS;
    }
    *status = CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (id)
        *id = capture->id;
    if (graph)
        *graph = capture->graph;
    if (after)
        *after = stream->frontier.items;
    if (count)
        *count = stream->frontier.count;
    return CUDA_SUCCESS;
}

STREAM_API(cuStreamIsCapturing, , _ptsz, 10000, (stream, status), CUstream stream,
           CUstreamCaptureStatus *status)
{
    ENTER(NEEDS_INIT);
    return get_info(stream, status, NULL, NULL, NULL, NULL);
}

STREAM_API(cuStreamGetCaptureInfo, _v2, _ptsz, 11030, (stream, status, id, graph, after, count),
           CUstream stream, CUstreamCaptureStatus *status, uint64_t *id, CUgraph *graph,
           const CUgraphNode **after, size_t *count)
{
    ENTER(NEEDS_INIT);
    return get_info(stream, status, id, graph, after, count);
}

STREAM_API(cuStreamGetCaptureInfo, _v3, _ptsz, 12030,
           (stream, status, id, graph, after, edges, count), CUstream stream,
           CUstreamCaptureStatus *status, uint64_t *id, CUgraph *graph, const CUgraphNode **after,
           const CUgraphEdgeData **edges, size_t *count)
{
    static CUgraphEdgeData default_edges[1024];

    ENTER(NEEDS_INIT);
    if (edges)
        *edges = default_edges;
    return get_info(stream, status, id, graph, after, count);
}
