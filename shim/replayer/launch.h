/* Launches the kernel, waits for it, and notes the outcome. */
#ifndef CG_REPLAYER_LAUNCH_H
#define CG_REPLAYER_LAUNCH_H

#include "replayer/gpu.h"

void cg_launch_and_wait(CUfunction function, CUdevice device, const struct cg_order *order,
                        const struct cg_bundle *bundle);

#endif
