/* Streams, and the ordering that the legacy stream imposes on the blocking ones. */
#include "internal.h"

/* Unlike a pthread_t, never reused by a later thread. */
uint64_t thread_id(void)
{
    static _Thread_local uint64_t id;
    if (!id)
        id = unique_id();
    return id;
}

CUstream stream_new(CUcontext context, bool blocking)
{
    CUstream stream = handle_new(STREAM, sizeof(*stream));
    stream->id = unique_id();
    stream->context = context;
    stream->queue = queue_acquire(context, blocking);
    return stream;
}

/* The queue goes on with the work that it already has. */
void stream_free(CUstream stream)
{
    capture_abandon(stream);
    stream->queue->owned = false;
    handle_free(STREAM, stream);
}

static CUstream per_thread_stream(CUcontext context)
{
    FOR_EACH_HANDLE(STREAM, CUstream, stream)
    {
        if (stream->context == context && stream->default_of_thread == thread_id())
            return stream;
    }
    CUstream stream = stream_new(context, true);
    stream->default_of_thread = thread_id();
    return stream;
}

/* Replaces a default stream's alias with the stream, and fails if its context is dead. */
CUresult stream_resolve(CUstream *stream)
{
    if (*stream && *stream != CU_STREAM_LEGACY && *stream != CU_STREAM_PER_THREAD) {
        REQUIRE(handle_is(STREAM, *stream), INVALID_HANDLE);
        return context_check((*stream)->context);
    }
    CUcontext context = context_current();
    TRY(context_check(context));
    bool per_thread = *stream == CU_STREAM_PER_THREAD || (!*stream && per_thread_entry);
    *stream = per_thread ? per_thread_stream(context) : context->legacy;
    return CUDA_SUCCESS;
}

static bool legacy_waits_for(CUstream stream, const struct queue *queue)
{
    return stream == stream->context->legacy && queue->context == stream->context &&
           queue->blocking;
}

/* Queues the implicit waits that precede new work. */
CUresult stream_order(CUstream stream)
{
    TRY(capture_check_stream(stream));
    for (struct queue *queue = all_queues; queue; queue = queue->next) {
        if (legacy_waits_for(stream, queue))
            queue_wait(stream->queue, queue_mark(queue));
    }
    if (stream->queue->blocking)
        queue_wait(stream->queue, queue_mark(stream->context->legacy->queue));
    return CUDA_SUCCESS;
}

CUresult stream_submit(CUstream stream, const struct work *work)
{
    if (stream->capture)
        return capture_add(stream, work);
    TRY(stream_order(stream));
    queue_push(stream->queue, work);
    return CUDA_SUCCESS;
}

CUresult stream_finish(CUstream stream)
{
    TRY(capture_check_stream(stream));
    TRY(capture_check_unsafe_call());
    if (stream == stream->context->legacy)
        TRY(stream_order(stream));
    return gpu_wait(stream->context, queue_mark(stream->queue));
}

static CUresult create(CUstream *stream, unsigned flags)
{
    REQUIRE(stream && flags <= CU_STREAM_NON_BLOCKING, INVALID_VALUE);
    *stream = stream_new(context_current(), flags != CU_STREAM_NON_BLOCKING);
    return CUDA_SUCCESS;
}

API(cuStreamCreate, , 2000, CUstream *stream, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    return create(stream, flags);
}

API(cuStreamCreateWithPriority, , 5050, CUstream *stream, unsigned flags, int priority UNUSED)
{
    ENTER(NEEDS_CONTEXT);
    return create(stream, flags);
}

API(cuStreamDestroy, _v2, 4000, CUstream stream)
{
    ENTER(NEEDS_INIT);
    REQUIRE(handle_is(STREAM, stream), INVALID_HANDLE);
    TRY(context_check(stream->context));
    stream_free(stream);
    return CUDA_SUCCESS;
}

STREAM_API(cuStreamGetFlags, , _ptsz, 5050, (stream, flags), CUstream stream, unsigned *flags)
{
    ENTER(NEEDS_INIT);
    TRY(stream_resolve(&stream));
    TRY(capture_check_stream(stream));
    REQUIRE(flags, INVALID_VALUE);
    *flags = stream->queue->blocking ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING;
    return CUDA_SUCCESS;
}

STREAM_API(cuStreamGetId, , _ptsz, 12000, (stream, id), CUstream stream, uint64_t *id)
{
    ENTER(NEEDS_INIT);
    TRY(stream_resolve(&stream));
    REQUIRE(id, INVALID_VALUE);
    *id = stream->id;
    return CUDA_SUCCESS;
}

static CUresult get_context(CUstream stream, CUcontext *context)
{
    TRY(stream_resolve(&stream));
    REQUIRE(context, INVALID_VALUE);
    *context = stream->context;
    return CUDA_SUCCESS;
}

STREAM_API(cuStreamGetCtx, , _ptsz, 9020, (stream, context), CUstream stream, CUcontext *context)
{
    ENTER(NEEDS_INIT);
    return get_context(stream, context);
}

API(cuStreamGetGreenCtx, , 12040, CUstream stream, CUgreenCtx *green)
{
    ENTER(NEEDS_INIT);
    TRY(stream_resolve(&stream));
    *green = stream->context->primary ? (CUgreenCtx)stream->context : NULL;
    return CUDA_SUCCESS;
}

STREAM_API(cuStreamGetCtx, _v2, _ptsz, 12050, (stream, context, green), CUstream stream,
           CUcontext *context, CUgreenCtx *green)
{
    ENTER(NEEDS_INIT);
    if (green)
        *green = NULL;
    return get_context(stream, context);
}

STREAM_API(cuStreamQuery, , _ptsz, 2000, (stream), CUstream stream)
{
    ENTER(NEEDS_INIT);
    TRY(stream_resolve(&stream));
    TRY(capture_check_stream(stream));
    TRY(capture_check_unsafe_call());
    for (const struct queue *queue = all_queues; queue; queue = queue->next)
        REQUIRE(!queue->head || (queue != stream->queue && !legacy_waits_for(stream, queue)),
                NOT_READY);
    return CUDA_SUCCESS;
}

STREAM_API(cuStreamSynchronize, , _ptsz, 2000, (stream), CUstream stream)
{
    ENTER(NEEDS_INIT);
    TRY(stream_resolve(&stream));
    return stream_finish(stream);
}

STREAM_API(cuLaunchHostFunc, , _ptsz, 10000, (stream, function, data), CUstream stream,
           void *function, void *data)
{
    ENTER(NEEDS_INIT);
    TRY(stream_resolve(&stream));
    REQUIRE(function, INVALID_VALUE);
    struct work work = {.kind = HOST_CALL, .host = {(void (*)(void *))function, data}};
    return stream_submit(stream, &work);
}

static CUresult submit_memory_op(CUstream stream, CUstreamBatchMemOpType operation,
                                 CUdeviceptr address, uint32_t value, unsigned flags)
{
    TRY(stream_resolve(&stream));
    REQUIRE(address % 4 == 0 && memory_reach(stream->context, address, 4), INVALID_VALUE);
    struct work work = {
        .kind = MEMORY_OP,
        .memory_op.writeValue = {
            .operation = operation, .address = address, .value = value, .flags = flags}};
    return stream_submit(stream, &work);
}

STREAM_API(cuStreamWriteValue32, _v2, _ptsz, 11070, (stream, address, value, flags),
           CUstream stream, CUdeviceptr address, uint32_t value, unsigned flags)
{
    ENTER(NEEDS_INIT);
    return submit_memory_op(stream, CU_STREAM_MEM_OP_WRITE_VALUE_32, address, value, flags);
}

STREAM_API(cuStreamWaitValue32, _v2, _ptsz, 11070, (stream, address, value, flags), CUstream stream,
           CUdeviceptr address, uint32_t value, unsigned flags)
{
    ENTER(NEEDS_INIT);
    return submit_memory_op(stream, CU_STREAM_MEM_OP_WAIT_VALUE_32, address, value, flags);
}
