/* Random changes to the table of mappings, each checked against a plain array of addresses. */
#include <assert.h>
#include <stdlib.h>

#include "preload/driver/mappings.h"

enum { BASE = 4096, ADDRESSES = 64, HANDLES = 6, STEPS = 20000 };

/* For each of two GPUs. `memory` is 0 where nothing can be read. */
static struct cg_driver_mapping model[2][ADDRESSES];

static unsigned below(unsigned bound)
{
    static unsigned seed = 1;

    return (unsigned)rand_r(&seed) % bound;
}

static void change(void)
{
    unsigned gpu = below(2), start = below(ADDRESSES), end = start + 1 + below(ADDRESSES - start);
    uint32_t memory = 1 + below(HANDLES);
    uint8_t uuid[16] = {(uint8_t)gpu};
    struct cg_driver_mapping added = {BASE + start, end - start, below(100), 7, memory};
    unsigned kind = below(8);

    if (kind == 0) {
        cg_mappings_object_freed(7, memory);
        for (unsigned i = 0; i < 2 * ADDRESSES; i++)
            if (model[i % 2][i / 2].memory == memory)
                model[i % 2][i / 2].memory = 0;
    } else if (kind == 1) {
        cg_mappings_range_created(added.base, added.length);
        cg_mappings_range_freed(added.base);
        for (unsigned i = start; i < end; i++)
            model[0][i].memory = model[1][i].memory = 0;
    } else if (kind == 2) {
        cg_mappings_remove(uuid, added.base, added.length);
        for (unsigned i = start; i < end; i++)
            model[gpu][i].memory = 0;
    } else {
        cg_mappings_add(uuid, &added);
        for (unsigned i = start; i < end; i++, added.offset++)
            model[gpu][i] = added;
    }
}

static bool agrees(unsigned gpu, unsigned at, const struct cg_driver_mapping *found)
{
    for (unsigned i = 0; i < found->length; i++)
        if (at + i >= ADDRESSES || model[gpu][at + i].memory != found->memory ||
            model[gpu][at + i].offset != found->offset + i)
            return false;
    return found->length > 0;
}

int main(void)
{
    for (int step = 0; step < STEPS; step++) {
        change();
        for (unsigned at = 0; at < ADDRESSES; at++) {
            struct cg_driver_mapping found;

            if (cg_mappings_find(BASE + at, &found))
                assert(agrees(0, at, &found) || agrees(1, at, &found));
            else
                assert(!model[0][at].memory && !model[1][at].memory);
        }
    }
    return 0;
}
