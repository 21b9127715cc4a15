/* All that the rest of the library asks of PyTorch. Thread-safe; hold no lock. */
#ifndef CG_FRAMEWORKS_PYTORCH_PYTORCH_H
#define CG_FRAMEWORKS_PYTORCH_PYTORCH_H

#include "preload/state/record.h"

/* Those of its settings that a trace shows. */
#define CG_PYTORCH_VARIABLES                                                                       \
    "PYTORCH_ALLOC_CONF", "PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_NO_CUDA_MEMORY_CACHING"

/* Makes its allocator hand out fenced buffers, if it is loaded. */
void cg_pytorch_adopt(void);

/* Whether this allocation is for a pool whose tensors are fenced one by one. It has its stacks. */
bool cg_pytorch_fences_instead(const struct cg_record *allocation);

/* After an allocation that has its stacks has succeeded. */
void cg_pytorch_allocated(const struct cg_record *allocation);

/* Whether its allocator may have made this call, with its lock held. The call has its stacks. */
bool cg_pytorch_may_hold_lock(const struct cg_record *call);

/* Why tensors are not told apart, as a sentence; NULL if they are. */
const char *cg_pytorch_problem(void);

/* The mangled name of its class. The caller frees it; NULL if it is unknown. */
char *cg_autograd_node_name(const void *node_class);

/* Why forward lines or callers are missing in this process, as a sentence; NULL if they are not. */
const char *cg_autograd_problem(void);

#endif
