/* Address ranges and physical memory, handled apart and then mapped together. */
#include <sys/mman.h>
#include <unistd.h>

#include "internal.h"

#define GRANULE (2 << 20)

struct physical {
    char *backing;
    size_t bytes;
    CUdevice device;
    int mappings;
    bool released;
    bool is_shareable;
    int file; /* 0 until it is shared */
};

static void free_if_unused(struct physical *physical)
{
    if (!physical->released || physical->mappings)
        return;
    device_bytes_used[physical->device] -= physical->bytes;
    munmap(physical->backing, physical->bytes);
    if (physical->file)
        close(physical->file);
    handle_free(PHYSICAL, physical);
}

static struct region *find_overlap(enum region_kind kind, CUdeviceptr base, size_t bytes)
{
    for (struct region *region = all_regions; region; region = region->next) {
        if (region->kind == kind && region->base < base + bytes &&
            base < region->base + region->bytes)
            return region;
    }
    return NULL;
}

static bool is_whole_mappings(CUdeviceptr base, size_t bytes)
{
    const struct region *first = region_find(base), *last = region_find(base + bytes - 1);
    return first && first->kind == MAPPED && first->base == base && last &&
           last->base + last->bytes == base + bytes && range_is_mapped(base, bytes);
}

API(cuMemGetAllocationGranularity, , 10020, size_t *granularity,
    const CUmemAllocationProp *properties, CUmemAllocationGranularity_flags option UNUSED)
{
    ENTER(NEEDS_HEALTH);
    REQUIRE(granularity && properties, INVALID_VALUE);
    *granularity = GRANULE;
    return CUDA_SUCCESS;
}

/* The real driver too takes the addresses that it is asked for from the system, if they are free.
 */
static bool take_from_system(CUdeviceptr base, size_t bytes)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;

    return base && mmap((void *)base, bytes, PROT_NONE, flags, -1, 0) == (void *)base;
}

API(cuMemAddressReserve, , 10020, CUdeviceptr *base, size_t bytes, size_t alignment,
    CUdeviceptr hint, uint64_t flags)
{
    ENTER(NEEDS_HEALTH);
    REQUIRE(base && bytes && bytes % GRANULE == 0 && !flags, INVALID_VALUE);
    *base = take_from_system(hint, bytes)
                ? hint
                : address_find_free(bytes, alignment > GRANULE ? alignment : GRANULE);
    REQUIRE(*base, OUT_OF_MEMORY);
    region_add(RESERVED, *base, bytes, NULL);
    return CUDA_SUCCESS;
}

API(cuMemAddressFree, , 10020, CUdeviceptr base, size_t bytes)
{
    ENTER(NEEDS_INIT);
    struct region *range = find_overlap(RESERVED, base, bytes);
    REQUIRE(range && range->base == base && range->bytes == bytes, INVALID_VALUE);
    REQUIRE(!find_overlap(MAPPED, base, bytes), INVALID_VALUE);
    region_free(range);
    return CUDA_SUCCESS;
}

API(cuMemCreate, , 10020, CUmemGenericAllocationHandle *handle, size_t bytes,
    const CUmemAllocationProp *properties, uint64_t flags)
{
    ENTER(NEEDS_HEALTH);
    REQUIRE(handle && properties && bytes && bytes % GRANULE == 0 && !flags, INVALID_VALUE);
    CUdevice device = properties->location.id;
    REQUIRE(device >= 0 && device < device_count, INVALID_DEVICE);
    REQUIRE(bytes <= FAKE_DEVICE_BYTES - device_bytes_used[device], OUT_OF_MEMORY);
    char *backing = backing_new(bytes);
    REQUIRE(backing, OUT_OF_MEMORY);
    struct physical *physical = handle_new(PHYSICAL, sizeof(*physical));
    *physical = (struct physical){.backing = backing,
                                  .bytes = bytes,
                                  .device = device,
                                  .is_shareable = properties->requestedHandleTypes};
    device_bytes_used[device] += bytes;
    *handle = (uintptr_t)physical;
    return CUDA_SUCCESS;
}

static bool map_file(char *backing, size_t bytes, int file)
{
    return mmap(backing, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == backing;
}

API(cuMemExportToShareableHandle, , 10020, void *result, CUmemGenericAllocationHandle handle,
    CUmemAllocationHandleType type UNUSED, uint64_t flags UNUSED)
{
    ENTER(NEEDS_HEALTH);
    struct physical *physical = (struct physical *)handle;
    REQUIRE(handle_is(PHYSICAL, physical) && physical->is_shareable, INVALID_VALUE);
    if (!physical->file) {
        physical->file = memfd_create("fake device memory", MFD_CLOEXEC);
        REQUIRE(write(physical->file, physical->backing, physical->bytes) > 0 &&
                    map_file(physical->backing, physical->bytes, physical->file),
                OPERATING_SYSTEM);
    }
    *(int *)result = dup(physical->file);
    return CUDA_SUCCESS;
}

API(cuMemImportFromShareableHandle, , 10020, CUmemGenericAllocationHandle *handle, void *shared,
    CUmemAllocationHandleType type UNUSED)
{
    ENTER(NEEDS_HEALTH);
    int file = (int)(intptr_t)shared;
    off_t bytes = lseek(file, 0, SEEK_END);
    char *backing = bytes > 0 ? backing_new(bytes) : NULL;
    REQUIRE(backing && map_file(backing, bytes, file), INVALID_VALUE);
    struct physical *physical = handle_new(PHYSICAL, sizeof(*physical));
    *physical = (struct physical){.backing = backing, .bytes = bytes};
    device_bytes_used[0] += bytes;
    *handle = (uintptr_t)physical;
    return CUDA_SUCCESS;
}

API(cuMemRelease, , 10020, CUmemGenericAllocationHandle handle)
{
    ENTER(NEEDS_INIT);
    struct physical *physical = (struct physical *)handle;
    REQUIRE(handle_is(PHYSICAL, physical) && !physical->released, INVALID_VALUE);
    physical->released = true;
    free_if_unused(physical);
    return CUDA_SUCCESS;
}

API(cuMemMap, , 10020, CUdeviceptr base, size_t bytes, size_t offset,
    CUmemGenericAllocationHandle handle, uint64_t flags)
{
    ENTER(NEEDS_HEALTH);
    struct physical *physical = (struct physical *)handle;
    const struct region *range = find_overlap(RESERVED, base, 1);
    REQUIRE(handle_is(PHYSICAL, physical) && !physical->released, INVALID_VALUE);
    REQUIRE(bytes && bytes <= physical->bytes && !offset && !flags, INVALID_VALUE);
    REQUIRE(base % GRANULE == 0 && bytes % GRANULE == 0, INVALID_VALUE);
    REQUIRE(range && base + bytes <= range->base + range->bytes, INVALID_VALUE);
    REQUIRE(!find_overlap(MAPPED, base, bytes), INVALID_VALUE);
    struct region *mapping = region_add(MAPPED, base, bytes, physical->backing);
    mapping->device = physical->device;
    mapping->physical = physical;
    physical->mappings++;
    module_region_mapped(mapping);
    return CUDA_SUCCESS;
}

API(cuMemUnmap, , 10020, CUdeviceptr base, size_t bytes)
{
    ENTER(NEEDS_INIT);
    REQUIRE(is_whole_mappings(base, bytes), INVALID_VALUE);
    for (struct region *mapping; (mapping = find_overlap(MAPPED, base, bytes));) {
        mapping->physical->mappings--;
        free_if_unused(mapping->physical);
        region_free(mapping);
    }
    return CUDA_SUCCESS;
}

API(cuMemSetAccess, , 10020, CUdeviceptr base, size_t bytes, const CUmemAccessDesc *grants,
    size_t count)
{
    ENTER(NEEDS_HEALTH);
    REQUIRE(grants && count && is_whole_mappings(base, bytes), INVALID_VALUE);
    for (size_t i = 0; i < count; i++) {
        CUdevice device = grants[i].location.id;
        REQUIRE(device >= 0 && device < device_count, INVALID_DEVICE);
        for (CUdeviceptr address = base; address < base + bytes;) {
            struct region *mapping = region_find(address);
            mapping->access &= ~(1U << device);
            if (grants[i].flags != CU_MEM_ACCESS_FLAGS_PROT_NONE)
                mapping->access |= 1U << device;
            address += mapping->bytes;
        }
    }
    return CUDA_SUCCESS;
}
