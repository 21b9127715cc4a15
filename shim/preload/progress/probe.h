/*
 * The shim's questions about the GPU's health. Asking would invalidate an open stream capture, or
 * touch a context that is being destroyed, so such things forbid probes while they last.
 */
#ifndef CG_PROGRESS_PROBE_H
#define CG_PROGRESS_PROBE_H

#include <stdbool.h>

#include "api/generated/driver.h"

/* The answer while probes are forbidden. */
#define CG_PROBE_FORBIDDEN CUDA_ERROR_NOT_PERMITTED

/* These nest. Forbidding waits for the probes that are under way. */
void cg_probes_forbid(void);
void cg_probes_allow(void);
bool cg_probes_forbidden(void);

/* cuStreamQuery, in the calling thread's context. */
CUresult cg_probe_stream(CUstream stream);

/* The same of a context's legacy stream, unless *is_alive has become false. */
CUresult cg_probe_context(CUcontext context, const _Atomic bool *is_alive);

/* cuEventQuery, of an event of such a context. */
CUresult cg_probe_event(CUevent event, CUcontext context, const _Atomic bool *is_alive);

/* cuCtxSynchronize. Who forbids probes meanwhile waits for it, but not for long. */
CUresult cg_probe_synchronize(CUcontext context);

/* Exempts the calling thread from the rules of others' captures. Returns the mode to restore. */
CUstreamCaptureMode cg_capture_mode_relax(void);
void cg_capture_mode_restore(CUstreamCaptureMode mode);

#endif
