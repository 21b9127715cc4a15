/* Which buffers PyTorch's own kernels write and read. Most hide them in untyped structs. */
#ifndef CG_EXPLAIN_WRITER_TORCH_ACCESS_H
#define CG_EXPLAIN_WRITER_TORCH_ACCESS_H

#include "explain/writer/access.h"
#include "trace/json.h"

/* Adds what is known. A kernel whose addresses are not where they are expected is left untold. */
void cg_torch_access(struct cg_access *access, const cJSON *use, const cJSON *given);

#endif
