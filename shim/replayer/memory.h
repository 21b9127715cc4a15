/* Puts a bundle's memory back. */
#ifndef CG_REPLAYER_MEMORY_H
#define CG_REPLAYER_MEMORY_H

#include "replayer/addresses.h"
#include "replayer/gpu.h"

/* The spans are reserved. What was mapped but not saved reads as zeros until it is written. */
void cg_memory_restore(const struct cg_bundle *bundle, struct cg_spans spans, CUdevice device);

#endif
