/* Memory that is not malloc's: pages that are never touched cost nothing, whatever the allocator.
 */
#ifndef CG_HOST_PAGES_H
#define CG_HOST_PAGES_H

#include <stddef.h>
#include <sys/mman.h>

/* Zeroed. NULL without memory. */
static inline void *cg_pages_map(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    return pages == MAP_FAILED ? NULL : pages;
}

#endif
