#include "preload/rules/coverage.h"

#include <stdatomic.h>

#include "preload/host/process.h"

static CG_PROCESS_STATE _Atomic uint64_t private_counts[CG_FAMILY_TOTAL];
static _Atomic uint64_t *counts = private_counts;

void cg_coverage_keep_in(_Atomic uint64_t *storage)
{
    counts = storage ? storage : private_counts;
}

void cg_coverage_count(enum cg_family family)
{
    atomic_fetch_add_explicit(&counts[family], 1, memory_order_relaxed);
}

void cg_coverage_visit(void (*visit)(const char *family, uint64_t count, void *context),
                       void *context)
{
    static const char *const names[CG_FAMILY_TOTAL] = {
        "cudnn-classic", "cudnn-graph",  "cublas",  "cublaslt", "memory",   "launch",
        "graph",         "installation", "buffers", "blocks",   "canaries",
    };

    for (int i = 0; i < CG_FAMILY_TOTAL; i++)
        visit(names[i], counts[i], context);
}
