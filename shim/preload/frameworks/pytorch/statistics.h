/* Keeps PyTorch's memory statistics, profiler and limit true of the tensors that are fenced. */
#ifndef CG_FRAMEWORKS_PYTORCH_STATISTICS_H
#define CG_FRAMEWORKS_PYTORCH_STATISTICS_H

#include <stdint.h>

#include "preload/frameworks/vtable.h"

#define CG_PYTORCH_STATISTICS_OVERRIDES 3

/* Fills in the allocator's methods that this needs, and returns how many. */
size_t cg_pytorch_statistics_start(struct cg_override *overrides);

/* The size is negative for a tensor that is freed. */
void cg_pytorch_count(void *data, int64_t size, int device);

/* Whether set_per_process_memory_fraction allows another tensor of this size. */
bool cg_pytorch_is_within_limit(size_t size, int device);

#endif
