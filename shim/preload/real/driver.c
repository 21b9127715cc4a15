#include "preload/real/driver.h"

#include <stdlib.h>

#include "preload/real/target.h"

struct cg_driver cg_driver;

void cg_driver_load(void)
{
    static atomic_bool loaded;

    /* Threads may race here: they find the same, and none may wait for one that needs the loader.
     */
    if (atomic_load_explicit(&loaded, memory_order_acquire))
        return;
#define CG_DRIVER_FUNCTION(name) cg_driver.name = cg_target_named(CG_LIBRARY_DRIVER, #name);
#include "preload/real/driver.def"
#undef CG_DRIVER_FUNCTION
    loaded = true;
}

bool cg_graph_list_nodes(CUgraph graph, CUgraphNode **nodes, size_t *count)
{
    *nodes = NULL;
    if (!graph || CG_DRIVER(cuGraphGetNodes, graph, NULL, count) != CUDA_SUCCESS)
        return false;
    *nodes = calloc(*count + 1, sizeof **nodes);
    if (*nodes && (!*count || CG_DRIVER(cuGraphGetNodes, graph, *nodes, count) == CUDA_SUCCESS))
        return true;
    free(*nodes);
    *nodes = NULL;
    *count = 0;
    return false;
}
