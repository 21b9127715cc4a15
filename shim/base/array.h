/* Arrays that grow. */
#ifndef CG_BASE_ARRAY_H
#define CG_BASE_ARRAY_H

#include <stdlib.h>

/* The array, perhaps moved, with room for one more than `count`. NULL leaves it as it was. */
static inline void *cg_array_with_room(void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return items;

    size_t larger = *capacity * 2 + 16;
    items = reallocarray(items, larger, size);
    if (items)
        *capacity = larger;
    return items;
}

#endif
