#include "bundle/bundle.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "api/generated/driver.h"

static int compare(uint64_t address, uint64_t start, uint64_t size)
{
    return address < start ? -1 : address - start >= size;
}

static int compare_to_range(const void *address, const void *item)
{
    const struct cg_bundle_range *range = item;

    return compare(*(const uint64_t *)address, range->address, range->size);
}

static int compare_to_block(const void *address, const void *item)
{
    const struct cg_bundle_block *block = item;

    return compare(*(const uint64_t *)address, block->address, block->bytes.size);
}

const struct cg_bundle_range *cg_bundle_range_at(const struct cg_bundle *bundle, uint64_t address)
{
    return bundle->range_count ? bsearch(&address, bundle->ranges, bundle->range_count,
                                         sizeof *bundle->ranges, compare_to_range)
                               : NULL;
}

struct cg_bundle_block *cg_bundle_block_at(const struct cg_bundle *bundle, uint64_t address)
{
    return bundle->block_count ? bsearch(&address, bundle->blocks, bundle->block_count,
                                         sizeof *bundle->blocks, compare_to_block)
                               : NULL;
}

unsigned char *cg_bundle_memory(const struct cg_bundle *bundle, uint64_t address, uint64_t size)
{
    const struct cg_bundle_block *block = cg_bundle_block_at(bundle, address);

    return block && size <= block->address + block->bytes.size - address
               ? block->bytes.data + (address - block->address)
               : NULL;
}

bool cg_bundle_keeps_launch_attribute(uint32_t id)
{
    return id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE || id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION ||
           id == CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE ||
           id == CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION ||
           id == CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT ||
           id == CU_LAUNCH_ATTRIBUTE_PORTABLE_CLUSTER_SIZE_MODE ||
           id == CU_LAUNCH_ATTRIBUTE_SHARED_MEMORY_MODE;
}

static void release(const struct cg_bundle *bundle, struct cg_bytes bytes)
{
    if (!bundle->file.data ||
        (uintptr_t)bytes.data - (uintptr_t)bundle->file.data > bundle->file.size)
        free(bytes.data);
}

void cg_bundle_free(struct cg_bundle *bundle)
{
    release(bundle, bundle->image);
    release(bundle, bundle->param_bytes);
    for (size_t i = 0; i < bundle->block_count; i++)
        release(bundle, bundle->blocks[i].bytes);
    for (size_t i = 0; i < bundle->variable_count; i++) {
        release(bundle, bundle->variables[i].bytes);
        free(bundle->variables[i].name);
    }
    if (bundle->file.data)
        munmap(bundle->file.data, bundle->file.size);
    free(bundle->gpu.name);
    free(bundle->kernel);
    free(bundle->params);
    free(bundle->ranges);
    free(bundle->blocks);
    free(bundle->variables);
    *bundle = (struct cg_bundle){0};
}
