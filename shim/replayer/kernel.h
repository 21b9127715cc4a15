/* Loads the kernel to run: the bundle's own, or a rebuilt one. */
#ifndef CG_REPLAYER_KERNEL_H
#define CG_REPLAYER_KERNEL_H

#include "replayer/gpu.h"

/* With its attributes set, and its module's variables as they were. */
CUfunction cg_kernel_load(const struct cg_order *order, const struct cg_bundle *bundle);

#endif
