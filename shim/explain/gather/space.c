#include "explain/gather/space.h"

#include <string.h>

#include "base/array.h"
#include "base/util.h"

/* The GPU's memory is mapped in such steps. */
#define GRANULE (UINT64_C(2) << 20)

static uint64_t end_of(const struct cg_region *region)
{
    return region->range.address + region->range.size;
}

static int by_address(const void *left, const void *right)
{
    const struct cg_bundle_range *a = left;
    const struct cg_bundle_range *b = right;

    if (a->address != b->address)
        return a->address > b->address ? 1 : -1;
    return (a->size < b->size) - (a->size > b->size);
}

static struct cg_region *add(struct cg_space *space, const cJSON *item)
{
    uint64_t address = cg_json_word(item, "address");
    uint64_t start = address - address % CG_BUNDLE_PAGE;
    uint64_t end = CG_ROUND_UP(address + cg_json_word(item, "size"), CG_BUNDLE_PAGE);

    space->regions =
        cg_array_with_room(space->regions, space->count, &space->capacity, sizeof *space->regions);
    space->regions[space->count] = (struct cg_region){.range = {start, end - start}};
    return &space->regions[space->count++];
}

static void classify(struct cg_region *region, const cJSON *allocation, int device)
{
    region->range.kind = cg_json_is(allocation, "kind", "pinned")    ? CG_RANGE_PINNED
                         : cg_json_is(allocation, "kind", "managed") ? CG_RANGE_MANAGED
                                                                     : CG_RANGE_DEVICE;
    region->owner = cg_json_is(allocation, "kind", "imported") ? CG_OWNER_OTHER_PROCESS
                    : cg_json_number(allocation, "device", device) != device ? CG_OWNER_OTHER_GPU
                                                                             : CG_OWNER_PROGRAM;
}

/*
 * The driver maps some of its own memory at the same addresses in every process. Those could not be
 * had again, and ordinary numbers such as 2^33 and 2^40 would seem to point there.
 */
static bool is_fixed(uint64_t address)
{
    return address < UINT64_C(3) << 32 || (address >> 40 && !(address >> 44));
}

void cg_space_build(struct cg_space *space, const cJSON *answer, int device)
{
    size_t count = 0;

    CG_JSON_EACH (mapping, cg_json_get(answer, "mappings"))
        if (!is_fixed(cg_json_word(mapping, "address")))
            add(space, mapping);
    CG_JSON_EACH (allocation, cg_json_get(answer, "allocations"))
        classify(add(space, allocation), allocation, device);
    if (space->count)
        qsort(space->regions, space->count, sizeof *space->regions, by_address);

    /* A mapping is rounded up from its allocations, and is of their kind. */
    for (const struct cg_region *next = space->regions; next < space->regions + space->count;
         next++) {
        struct cg_region *last = count ? &space->regions[count - 1] : NULL;

        if (!last || next->range.address >= end_of(last)) {
            if (next->range.size)
                space->regions[count++] = *next;
            continue;
        }
        last->range.size = CG_MAX(end_of(last), end_of(next)) - last->range.address;
        if (next->owner > last->owner) {
            last->owner = next->owner;
            last->range.kind = next->range.kind;
        }
    }
    space->count = count;
}

static int compare_to_region(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct cg_region *region = item;

    return address < region->range.address ? -1 : address >= end_of(region);
}

struct cg_region *cg_space_at(const struct cg_space *space, uint64_t address)
{
    if (!space->count || address < space->regions->range.address ||
        address >= end_of(&space->regions[space->count - 1]))
        return NULL;
    return bsearch(&address, space->regions, space->count, sizeof *space->regions,
                   compare_to_region);
}

void cg_space_exclude(struct cg_space *space, uint64_t address)
{
    uint64_t start = address - address % GRANULE;
    const struct cg_region *found = cg_space_at(space, address);

    if (!found || found->owner > CG_OWNER_PROGRAM ||
        !cg_lies_within(start, GRANULE, found->range.address, found->range.size))
        return;

    struct cg_region parts[] = {*found, *found};
    size_t index = (size_t)(found - space->regions);
    parts[0].range.size = start - found->range.address;
    parts[1].range.address = start + GRANULE;
    parts[1].range.size = end_of(found) - (start + GRANULE);

    size_t count = (size_t)(parts[0].range.size != 0) + (parts[1].range.size != 0);
    space->regions =
        cg_array_with_room(space->regions, space->count, &space->capacity, sizeof *parts);
    memmove(space->regions + index + count, space->regions + index + 1,
            (space->count - index - 1) * sizeof *parts);
    memcpy(space->regions + index, parts + !parts[0].range.size, count * sizeof *parts);
    space->count += count - 1;
}

/* Joins the regions from `first` on that touch and are of one kind. Returns how many they are. */
static size_t join(const struct cg_space *space, size_t first, struct cg_region *joined)
{
    size_t at = first + 1;

    *joined = space->regions[first];
    for (; at < space->count; at++) {
        const struct cg_region *next = &space->regions[at];

        if (next->range.address != end_of(joined) || next->range.kind != joined->range.kind)
            break;
        joined->range.size += next->range.size;
        joined->range.is_reached |= next->range.is_reached;
        joined->has_contents |= next->has_contents;
        if (next->owner == CG_OWNER_PROGRAM)
            joined->owner = next->owner;
    }
    return at - first;
}

void cg_space_export(const struct cg_space *space, struct cg_bundle *bundle)
{
    size_t empty[2] = {0}; /* of those that are not reached, and that are */

    bundle->ranges = calloc(space->count + 1, sizeof *bundle->ranges);
    for (size_t at = 0; at < space->count;) {
        struct cg_region joined;

        at += join(space, at, &joined);
        /* The driver will want its own addresses again. */
        bool is_wanted = joined.range.is_reached || joined.owner == CG_OWNER_PROGRAM;
        if (joined.has_contents ||
            (is_wanted && empty[joined.range.is_reached]++ < CG_BUNDLE_MOST_ITEMS / 4))
            bundle->ranges[bundle->range_count++] = joined.range;
    }
}
