/* The shim's own calls to the driver. They never touch a runtime's last error. */
#ifndef CG_REAL_DRIVER_H
#define CG_REAL_DRIVER_H

#include <stdbool.h>

#include "api/generated/driver.h"

struct cg_driver {
/* It declares a member. NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define CG_DRIVER_FUNCTION(name) __typeof__(name) *_Atomic name;
#include "preload/real/driver.def"
#undef CG_DRIVER_FUNCTION
};

extern struct cg_driver cg_driver;

/* Looks the functions up once the driver is loaded. Cheap after that. */
void cg_driver_load(void);

/* An older driver may lack any of them. */
#define CG_DRIVER(name, ...)                                                                       \
    (cg_driver.name ? (*cg_driver.name)(__VA_ARGS__) : CUDA_ERROR_NOT_SUPPORTED)

/* The calling thread's context, or NULL. */
static inline CUcontext cg_current_handle(void)
{
    CUcontext handle = NULL;

    CG_DRIVER(cuCtxGetCurrent, &handle);
    return handle;
}

/* Makes a context current until the enclosing block is left, if `result` is success. */
#define CG_ENTER_CONTEXT(result, context)                                                          \
    __attribute__((cleanup(cg_context_leave))) const CUresult result =                             \
        CG_DRIVER(cuCtxPushCurrent_v2, context)

static inline void cg_context_leave(const CUresult *entered)
{
    if (*entered == CUDA_SUCCESS)
        CG_DRIVER(cuCtxPopCurrent_v2, &(CUcontext){NULL});
}

/* A graph's top-level nodes, for the caller to free. False if the driver will not say. */
bool cg_graph_list_nodes(CUgraph graph, CUgraphNode **nodes, size_t *count);

#endif
