/* Contexts, and each thread's stack of them. */
#include <fcntl.h>
#include <sys/file.h>

#include "internal.h"

static CUcontext primaries[MAX_DEVICES];
static _Thread_local CUcontext stack[32];
static _Thread_local size_t depth;

CUcontext context_current(void)
{
    return depth ? stack[depth - 1] : NULL;
}

static CUresult check_exists(CUcontext context)
{
    REQUIRE(handle_is(CONTEXT, context), INVALID_CONTEXT);
    REQUIRE(context->active, CONTEXT_IS_DESTROYED);
    return CUDA_SUCCESS;
}

CUresult context_check(CUcontext context)
{
    TRY(check_exists(context));
    return context->error;
}

static CUresult push(CUcontext context)
{
    REQUIRE(handle_is(CONTEXT, context), INVALID_CONTEXT);
    REQUIRE(depth < COUNT_OF(stack), OUT_OF_MEMORY);
    if (context->primary && !context->active)
        abort(); /* the real driver has freed it */
    stack[depth++] = context;
    return CUDA_SUCCESS;
}

static void activate(CUcontext context, CUdevice device)
{
    *context = (struct CUctx_st){.id = unique_id(),
                                 .device = device,
                                 .active = true,
                                 .retained = context->retained,
                                 .stack_bytes = 1024,
                                 .heap_bytes = 8 << 20};
    module_context_created(context);
    context->legacy = stream_new(context, true);
}

static void deactivate(CUcontext context)
{
    gpu_kill(context, CUDA_ERROR_CONTEXT_IS_DESTROYED);
    context->active = false;
    module_context_ended(context);
    FOR_EACH_HANDLE(STREAM, CUstream, stream)
    {
        if (stream->context == context)
            stream_free(stream);
    }
    for (struct region *region = all_regions, *next; region; region = next) {
        next = region->next;
        if (region->context == context)
            region_free(region);
    }
}

static CUresult find_primary(CUdevice device, CUcontext *context)
{
    REQUIRE(device >= 0 && device < device_count, INVALID_DEVICE);
    if (!primaries[device])
        primaries[device] = handle_new(CONTEXT, sizeof(**context));
    *context = primaries[device];
    return CUDA_SUCCESS;
}

/* A process keeps the lock until it ends. */
static bool is_admitted(void)
{
    static bool has_lock;
    const char *path = getenv("FAKE_CUDA_EXCLUSIVE");

    if (path && !has_lock)
        has_lock = flock(open(path, O_RDONLY | O_CLOEXEC), LOCK_EX | LOCK_NB) == 0;
    return !path || has_lock;
}

API(cuDevicePrimaryCtxRetain, , 7000, CUcontext *context, CUdevice device)
{
    ENTER(NEEDS_INIT);
    REQUIRE(context, INVALID_VALUE);
    REQUIRE(is_admitted(), DEVICE_UNAVAILABLE);
    TRY(find_primary(device, context));
    if (!(*context)->active)
        activate(*context, device);
    (*context)->retained++;
    return CUDA_SUCCESS;
}

API(cuDevicePrimaryCtxRelease, _v2, 11000, CUdevice device)
{
    ENTER(NEEDS_INIT);
    CUcontext context;
    TRY(find_primary(device, &context));
    REQUIRE(context->retained > 0, INVALID_CONTEXT);
    if (--context->retained == 0)
        deactivate(context);
    return CUDA_SUCCESS;
}

API(cuDevicePrimaryCtxReset, _v2, 11000, CUdevice device)
{
    ENTER(NEEDS_INIT);
    CUcontext context;
    TRY(find_primary(device, &context));
    deactivate(context);
    return CUDA_SUCCESS;
}

API(cuDevicePrimaryCtxGetState, , 7000, CUdevice device, unsigned *flags, int *active)
{
    ENTER(NEEDS_INIT);
    CUcontext context;
    REQUIRE(flags && active, INVALID_VALUE);
    TRY(find_primary(device, &context));
    *flags = 0;
    *active = context->active;
    return CUDA_SUCCESS;
}

static CUresult create(CUcontext *context, CUdevice device)
{
    REQUIRE(context, INVALID_VALUE);
    REQUIRE(device >= 0 && device < device_count, INVALID_DEVICE);
    *context = handle_new(CONTEXT, sizeof(**context));
    activate(*context, device);
    return push(*context);
}

API(cuCtxCreate, _v2, 3020, CUcontext *context, unsigned flags UNUSED, CUdevice device)
{
    ENTER(NEEDS_INIT);
    return create(context, device);
}

API(cuCtxCreate, _v3, 11040, CUcontext *context, CUexecAffinityParam *params UNUSED,
    int count UNUSED, unsigned flags UNUSED, CUdevice device)
{
    ENTER(NEEDS_INIT);
    return create(context, device);
}

API(cuCtxCreate, _v4, 12050, CUcontext *context, CUctxCreateParams *params UNUSED,
    unsigned flags UNUSED, CUdevice device)
{
    ENTER(NEEDS_INIT);
    return create(context, device);
}

/* The handle stays allocated, because other threads may still have it on their stacks. */
API(cuCtxDestroy, _v2, 4000, CUcontext context)
{
    ENTER(NEEDS_INIT);
    TRY(check_exists(context));
    REQUIRE(context != primaries[context->device], INVALID_CONTEXT);
    deactivate(context);
    depth -= context == context_current();
    return CUDA_SUCCESS;
}

/* One at a time, and always under the same handle. */
API(cuGreenCtxCreate, , 12040, CUgreenCtx *green, CUdevResourceDesc resources UNUSED,
    CUdevice device, unsigned flags UNUSED)
{
    static CUcontext context;
    CUcontext primary;

    ENTER(NEEDS_INIT);
    TRY(find_primary(device, &primary));
    if (!context)
        context = handle_new(CONTEXT, sizeof(*context));
    REQUIRE(!context->active, OUT_OF_MEMORY);
    activate(context, device);
    context->primary = primary;
    *green = (CUgreenCtx)context;
    return CUDA_SUCCESS;
}

API(cuCtxFromGreenCtx, , 12040, CUcontext *context, CUgreenCtx green)
{
    ENTER(NEEDS_INIT);
    *context = (CUcontext)green;
    return check_exists(*context);
}

API(cuGreenCtxDestroy, , 12040, CUgreenCtx green)
{
    ENTER(NEEDS_INIT);
    TRY(check_exists((CUcontext)green));
    deactivate((CUcontext)green);
    return CUDA_SUCCESS;
}

API(cuCtxGetFlags, , 7000, unsigned *flags)
{
    ENTER(NEEDS_CONTEXT);
    *flags = context_current()->flags;
    return CUDA_SUCCESS;
}

API(cuCtxSetFlags, , 12010, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    context_current()->flags = flags;
    return CUDA_SUCCESS;
}

API(cuCtxPushCurrent, _v2, 4000, CUcontext context)
{
    ENTER(NEEDS_INIT);
    return push(context);
}

API(cuCtxPopCurrent, _v2, 4000, CUcontext *context)
{
    ENTER(NEEDS_INIT);
    REQUIRE(depth > 0, INVALID_CONTEXT);
    if (context)
        *context = context_current();
    depth--;
    return CUDA_SUCCESS;
}

API(cuCtxSetCurrent, , 4000, CUcontext context)
{
    ENTER(NEEDS_INIT);
    REQUIRE(!context || handle_is(CONTEXT, context), INVALID_CONTEXT);
    depth -= depth > 0;
    return context ? push(context) : CUDA_SUCCESS;
}

API(cuCtxGetCurrent, , 4000, CUcontext *context)
{
    ENTER(NEEDS_INIT);
    REQUIRE(context, INVALID_VALUE);
    *context = context_current();
    return CUDA_SUCCESS;
}

static CUcontext given_or_current(CUcontext context)
{
    return context ? context : context_current();
}

static CUresult get_device(CUdevice *device, CUcontext context)
{
    REQUIRE(device, INVALID_VALUE);
    TRY(check_exists(context));
    *device = context->device;
    return CUDA_SUCCESS;
}

API(cuCtxGetDevice, , 2000, CUdevice *device)
{
    ENTER(NEEDS_INIT);
    return get_device(device, context_current());
}

API(cuCtxGetDevice, _v2, 13000, CUdevice *device, CUcontext context)
{
    ENTER(NEEDS_INIT);
    return get_device(device, given_or_current(context));
}

API(cuCtxGetId, , 12000, CUcontext context, uint64_t *id)
{
    ENTER(NEEDS_INIT);
    REQUIRE(id, INVALID_VALUE);
    TRY(check_exists(given_or_current(context)));
    *id = given_or_current(context)->id;
    return CUDA_SUCCESS;
}

static CUresult synchronize(CUcontext context)
{
    TRY(context_check(context));
    TRY(capture_check_context(context));
    return gpu_drain(context);
}

API(cuCtxSynchronize, , 2000, void)
{
    ENTER(NEEDS_INIT);
    return synchronize(context_current());
}

API(cuCtxSynchronize, _v2, 13000, CUcontext context)
{
    ENTER(NEEDS_INIT);
    return synchronize(given_or_current(context));
}

/* Stands for an ABI that is newer than any header the shim was generated from. */
static CUresult cuCtxSynchronize_future(CUcontext context, int *proof);
API(cuCtxSynchronize, _future, 13001, CUcontext context, int *proof)
{
    ENTER(NEEDS_INIT);
    REQUIRE(proof, INVALID_VALUE);
    *proof = FAKE_FUTURE_PROOF;
    return synchronize(given_or_current(context));
}

API(cuCtxEnablePeerAccess, , 4000, CUcontext peer, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    CUcontext context = context_current();
    TRY(check_exists(peer));
    REQUIRE(flags == 0, INVALID_VALUE);
    REQUIRE(peer->device != context->device, INVALID_DEVICE);
    REQUIRE(!(context->peers & 1U << peer->device), PEER_ACCESS_ALREADY_ENABLED);
    context->peers |= 1U << peer->device;
    return CUDA_SUCCESS;
}

API(cuCtxDisablePeerAccess, , 4000, CUcontext peer)
{
    ENTER(NEEDS_CONTEXT);
    CUcontext context = context_current();
    TRY(check_exists(peer));
    REQUIRE(context->peers & 1U << peer->device, PEER_ACCESS_NOT_ENABLED);
    context->peers &= ~(1U << peer->device);
    return CUDA_SUCCESS;
}

static CUresult find_limit(CUlimit which, size_t **limit)
{
    REQUIRE(which == CU_LIMIT_STACK_SIZE || which == CU_LIMIT_MALLOC_HEAP_SIZE, UNSUPPORTED_LIMIT);
    *limit = which == CU_LIMIT_STACK_SIZE ? &context_current()->stack_bytes
                                          : &context_current()->heap_bytes;
    return CUDA_SUCCESS;
}

API(cuCtxGetLimit, , 3010, size_t *value, CUlimit which)
{
    ENTER(NEEDS_CONTEXT);
    size_t *limit;
    REQUIRE(value, INVALID_VALUE);
    TRY(find_limit(which, &limit));
    *value = *limit;
    return CUDA_SUCCESS;
}

API(cuCtxSetLimit, , 3010, CUlimit which, size_t value)
{
    ENTER(NEEDS_CONTEXT);
    size_t *limit;
    TRY(find_limit(which, &limit));
    *limit = value;
    return CUDA_SUCCESS;
}
