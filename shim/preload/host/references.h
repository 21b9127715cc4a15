/* Counting references. */
#ifndef CG_HOST_REFERENCES_H
#define CG_HOST_REFERENCES_H

#include <stdatomic.h>
#include <stdbool.h>

/* Whether it was the last. A sole holder needs no locked instruction, which would stall on a miss.
 */
static inline bool cg_drop_reference(atomic_uint *references)
{
    return atomic_load_explicit(references, memory_order_acquire) == 1 ||
           atomic_fetch_sub(references, 1) == 1;
}

#endif
