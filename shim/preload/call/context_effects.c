#include "base/options.h"
#include "preload/call/hooks.h"
#include "preload/driver/assertion.h"
#include "preload/fence/arena.h"
#include "preload/fence/fence.h"
#include "preload/fence/sharing.h"
#include "preload/progress/monitor.h"
#include "preload/progress/probe.h"
#include "preload/progress/streams.h"
#include "preload/real/driver.h"
#include "preload/state/allocations.h"
#include "preload/state/devices.h"

static CUcontext ending_context(const struct cg_record *record)
{
    if (cg_role_index(record->function, CG_ROLE_DEVICE) < 0)
        return (CUcontext)cg_record_arg(record, CG_ROLE_CONTEXT);
    return (CUcontext)cg_primary_context((int)cg_record_arg(record, CG_ROLE_DEVICE));
}

static void drain(CUcontext handle, int64_t limit)
{
    cg_contexts_begin_visit();

    struct cg_context *context = cg_context_find(handle);
    if (context)
        cg_monitor_drain(context, limit);
    cg_contexts_end_visit();
}

void cg_before_context_end(struct cg_call *call)
{
    drain(ending_context(call->record), cg_options.wait);
    cg_fence_final_check();
    cg_probes_forbid();
}

/* It may well leave the context alive, so nothing is waited for. */
void cg_before_primary_release(struct cg_call *call)
{
    drain(ending_context(call->record), 0);
    cg_probes_forbid();
}

static void forget(CUcontext handle)
{
    struct cg_context *context = cg_context_find(handle);

    if (context)
        cg_context_end(context);
    cg_arena_end(handle);
}

static void end_context(CUcontext handle, struct cg_record *record)
{
    forget(handle);
    cg_sharing_end(handle);
    cg_kernels_expire();
    cg_assertion_expect_another();
    cg_record_take_stacks(record);
    cg_allocations_free_context((uintptr_t)handle, record);
}

int cg_after_context_end(struct cg_call *call, int status)
{
    struct cg_record *record = call->record;
    CUdevice device = (CUdevice)cg_record_arg(record, CG_ROLE_DEVICE);
    unsigned flags;
    int is_active = 0;

    if (status == CUDA_SUCCESS && call->function->effect == CG_EFFECT_PRIMARY_RELEASE)
        CG_DRIVER(cuDevicePrimaryCtxGetState, device, &flags, &is_active);
    if (status == CUDA_SUCCESS && !is_active && ending_context(record))
        end_context(ending_context(record), record);
    cg_probes_allow();
    return status;
}

/* Its handle must never be probed again. Its memory and kernels are the primary context's. */
void cg_before_green_context_end(struct cg_call *call)
{
    CUgreenCtx green = (CUgreenCtx)cg_record_arg(call->record, CG_ROLE_CONTEXT);
    CUcontext handle = NULL;

    if (!green || CG_DRIVER(cuCtxFromGreenCtx, &handle, green) != CUDA_SUCCESS)
        return;
    drain(handle, cg_options.wait);
    cg_probes_forbid();
    forget(handle);
    cg_probes_allow();
}
