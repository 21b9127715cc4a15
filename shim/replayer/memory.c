#include "replayer/memory.h"

#include <string.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "replayer/ending.h"

/* Unsaved memory is a few fillers, of 1, 2, 4... granules, each mapped over and over. */
#define FILLERS 6
/* For the ranges that only a stray access could touch. */
#define NEIGHBOURS_TIME (500 * CG_MILLISECOND)

struct restorer {
    const struct cg_bundle *bundle;
    CUmemAllocationProp properties;
    size_t granule;
    CUmemGenericAllocationHandle fillers[FILLERS];
    size_t block;       /* the first that does not end below `mapped_to` */
    uint64_t mapped_to; /* ranges may share a page */
};

/* Makes the memory too, unless `handle` has it already. */
static void map(struct restorer *restorer, CUmemGenericAllocationHandle *handle, uint64_t size)
{
    CUmemAccessDesc access = {restorer->properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    bool is_new = !*handle;

    if (is_new)
        CG_MUST(cuMemCreate, handle, size, &restorer->properties, 0);
    CG_MUST(cuMemMap, restorer->mapped_to, size, 0, *handle, 0);
    CG_MUST(cuMemSetAccess, restorer->mapped_to, size, &access, 1);
    if (is_new)
        CG_MUST(cuMemsetD8_v2, restorer->mapped_to, 0, size);
    restorer->mapped_to += size;
}

static void fill_to(struct restorer *restorer, uint64_t end)
{
    for (int i = FILLERS - 1; i >= 0; i--)
        while (restorer->mapped_to + (restorer->granule << i) <= end)
            map(restorer, &restorer->fillers[i], restorer->granule << i);
}

static uint64_t end_of(const struct cg_bundle_block *block)
{
    return block->address + block->bytes.size;
}

/* Granules that hold saved bytes get memory of their own. */
static void map_to(struct restorer *restorer, uint64_t end)
{
    const struct cg_bundle *bundle = restorer->bundle;
    uint64_t granule = restorer->granule;

    for (; restorer->block < bundle->block_count; restorer->block++) {
        const struct cg_bundle_block *block = &bundle->blocks[restorer->block];

        if (block->address >= end)
            break;
        if (end_of(block) <= restorer->mapped_to)
            continue;
        fill_to(restorer, block->address - block->address % granule);
        map(restorer, &(CUmemGenericAllocationHandle){0},
            CG_ROUND_UP(end_of(block), granule) - restorer->mapped_to);
    }
    fill_to(restorer, end);
}

static void pin(const struct cg_span *span)
{
    void *pages = (void *)span->start;
    uint64_t size = span->end - span->start;
    CUdeviceptr seen_at = 0;

    if (mprotect(pages, size, PROT_READ | PROT_WRITE) != 0)
        cg_give_up(CG_REPLAY_FAILED, "the host has too little free memory");
    CG_MUST(cuMemHostRegister_v2, pages, size, CU_MEMHOSTREGISTER_DEVICEMAP);
    CG_MUST(cuMemHostGetDevicePointer_v2, &seen_at, pages, 0);
    if (seen_at != span->start)
        cg_give_up(CG_REPLAY_FAILED, "this GPU cannot have host memory at its old address");
}

static void map_range(struct restorer *restorer, const struct cg_bundle_range *range,
                      const struct cg_span *span)
{
    uint64_t start = range->address - range->address % restorer->granule;

    if (!span->is_host) {
        restorer->mapped_to = CG_MAX(restorer->mapped_to, start);
        map_to(restorer, CG_ROUND_UP(range->address + range->size, restorer->granule));
    } else if (restorer->mapped_to < span->end) {
        pin(span);
        restorer->mapped_to = span->end;
    }
}

static bool has_contents(struct restorer *restorer, const struct cg_bundle_range *range)
{
    const struct cg_bundle *bundle = restorer->bundle;

    while (restorer->block < bundle->block_count &&
           bundle->blocks[restorer->block].address < range->address)
        restorer->block++;
    return restorer->block < bundle->block_count &&
           bundle->blocks[restorer->block].address < range->address + range->size;
}

void cg_memory_restore(const struct cg_bundle *bundle, struct cg_spans spans, CUdevice device)
{
    struct restorer restorer = {
        .bundle = bundle,
        .properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                       .location = {CU_MEM_LOCATION_TYPE_DEVICE, {device}}},
    };
    int64_t spare_time = NEIGHBOURS_TIME;

    CG_MUST(cuMemGetAllocationGranularity, &restorer.granule, &restorer.properties,
            CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    restorer.granule = CG_MAX(restorer.granule, CG_BUNDLE_PAGE);
    for (size_t i = 0; i < bundle->range_count; i++) {
        const struct cg_bundle_range *range = &bundle->ranges[i];
        const struct cg_span *span = cg_span_at(spans, range->address);
        bool is_neighbour = !has_contents(&restorer, range) && !range->is_reached;
        int64_t start = cg_now();

        if (span && (!is_neighbour || spare_time > 0))
            map_range(&restorer, range, span);
        if (is_neighbour)
            spare_time -= cg_now() - start;
    }
    /* The zeros must be there first. */
    CG_MUST(cuCtxSynchronize);
    for (size_t i = 0; i < bundle->block_count; i++) {
        const struct cg_bundle_block *block = &bundle->blocks[i];
        const struct cg_span *span = cg_span_at(spans, block->address);

        if (span && span->is_host)
            memcpy((void *)block->address, block->bytes.data, block->bytes.size);
        else if (span)
            CG_MUST(cuMemcpyHtoD_v2, block->address, block->bytes.data, block->bytes.size);
    }
}
