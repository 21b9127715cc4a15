#include "preload/progress/probe.h"

#include <sched.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "preload/host/process.h"
#include "preload/real/driver.h"

/* A probe takes microseconds, unless the driver is stuck; then the program is not held up too. */
#define LONGEST_PROBE (2 * CG_SECOND)

/* Needs no lock; see begin. */
static CG_PROCESS_STATE struct {
    atomic_int bans;
    atomic_int under_way;
} probes;

void cg_probes_forbid(void)
{
    probes.bans++;
    for (int64_t deadline = cg_now() + LONGEST_PROBE; probes.under_way && cg_now() < deadline;)
        sched_yield();
}

void cg_probes_allow(void)
{
    probes.bans--;
}

bool cg_probes_forbidden(void)
{
    return probes.bans > 0;
}

CUstreamCaptureMode cg_capture_mode_relax(void)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;

    CG_DRIVER(cuThreadExchangeStreamCaptureMode, &mode);
    return mode;
}

void cg_capture_mode_restore(CUstreamCaptureMode mode)
{
    CG_DRIVER(cuThreadExchangeStreamCaptureMode, &mode);
}

/* Each side announces itself before it looks for the other, so one of them always sees. */
static bool begin(void)
{
    if (probes.bans)
        return false;
    probes.under_way++;
    if (!probes.bans)
        return true;
    probes.under_way--;
    return false;
}

static CUresult query(CUstream stream, CUevent event)
{
    /* In case a capture was begun by a route that the shim does not see. */
    CUstreamCaptureMode mode = cg_capture_mode_relax();
    CUresult result = event ? CG_DRIVER(cuEventQuery, event) : CG_DRIVER(cuStreamQuery, stream);

    cg_capture_mode_restore(mode);
    return result;
}

CUresult cg_probe_stream(CUstream stream)
{
    if (!begin())
        return CG_PROBE_FORBIDDEN;

    CUresult result = query(stream, NULL);
    probes.under_way--;
    return result;
}

CUresult cg_probe_event(CUevent event, CUcontext context, const _Atomic bool *is_alive)
{
    if (!begin())
        return CG_PROBE_FORBIDDEN;

    CUresult result = *is_alive ? CG_DRIVER(cuCtxPushCurrent_v2, context) : CG_PROBE_FORBIDDEN;
    if (result == CUDA_SUCCESS) {
        /* Using the legacy stream would break a blocking stream's capture that began unseen. */
        bool is_barred =
            !event && CG_DRIVER(cuStreamIsCapturing, CU_STREAM_LEGACY,
                                &(CUstreamCaptureStatus){0}) == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;

        result = is_barred ? CG_PROBE_FORBIDDEN : query(CU_STREAM_LEGACY, event);
        CG_DRIVER(cuCtxPopCurrent_v2, &context);
    }
    probes.under_way--;
    return result;
}

CUresult cg_probe_context(CUcontext context, const _Atomic bool *is_alive)
{
    return cg_probe_event(NULL, context, is_alive);
}

CUresult cg_probe_synchronize(CUcontext context)
{
    CUresult result = CG_PROBE_FORBIDDEN;

    if (!begin())
        return result;
    if (CG_DRIVER(cuCtxPushCurrent_v2, context) == CUDA_SUCCESS) {
        result = CG_DRIVER(cuCtxSynchronize);
        CG_DRIVER(cuCtxPopCurrent_v2, &context);
    }
    probes.under_way--;
    return result;
}
