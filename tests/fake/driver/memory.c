/*
 * Allocations. Device addresses come from a range that the host cannot touch, and their bytes live
 * elsewhere: code that dereferences a device pointer crashes here as it would on hardware.
 */
#include <sys/mman.h>

#include "internal.h"

/* qemu-user takes seconds to reserve the usual size. */
#ifndef ADDRESS_SPACE_GIB
#define ADDRESS_SPACE_GIB 256
#endif
#define ADDRESS_SPACE_BYTES ((uint64_t)ADDRESS_SPACE_GIB << 30)
#define ALIGNMENT 512

struct region *all_regions;
size_t device_bytes_used[MAX_DEVICES];
static CUdeviceptr address_space;

static char *map_pages(size_t bytes, int protection)
{
    void *pages = mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

char *backing_new(size_t bytes)
{
    return map_pages(bytes, PROT_READ | PROT_WRITE);
}

static uint64_t round_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) / alignment * alignment;
}

bool is_device_address(CUdeviceptr address)
{
    return address_space && address - address_space < ADDRESS_SPACE_BYTES;
}

/* First fit, so a freed address comes straight back. Returns 0 if there is no room. */
CUdeviceptr address_find_free(size_t bytes, size_t alignment)
{
    if (!address_space)
        address_space = (uintptr_t)map_pages(ADDRESS_SPACE_BYTES, PROT_NONE);
    if (bytes > ADDRESS_SPACE_BYTES)
        return 0;
    CUdeviceptr start = round_up(address_space, alignment);
    for (const struct region *region = all_regions; region; region = region->next) {
        if (region->base < start + bytes && region->base + region->bytes > start)
            start = round_up(region->base + region->bytes, alignment);
    }
    return is_device_address(start + bytes) ? start : 0;
}

struct region *region_add(enum region_kind kind, CUdeviceptr base, size_t bytes, char *backing)
{
    struct region **link = &all_regions;
    while (*link && (*link)->base <= base)
        link = &(*link)->next;
    struct region *region = allocate_zeroed(sizeof(*region));
    *region = (struct region){.kind = kind,
                              .id = unique_id(),
                              .base = base,
                              .bytes = bytes,
                              .backing = backing,
                              .next = *link};
    return *link = region;
}

static void region_own(struct region *region, CUcontext context)
{
    region->context = context->primary ? context->primary : context;
    region->device = context->device;
}

struct region *region_find(CUdeviceptr address)
{
    for (struct region *region = all_regions; region; region = region->next) {
        if (region->kind != RESERVED && address - region->base < region->bytes)
            return region;
    }
    return NULL;
}

void region_free(struct region *region)
{
    struct region **link = &all_regions;
    while (*link != region)
        link = &(*link)->next;
    *link = region->next;
    if (region->kind == DEVICE || region->kind == MAPPED)
        module_region_unmapped(region);
    if (region->kind == DEVICE)
        device_bytes_used[region->device] -= region->bytes;
    if (region->kind != REGISTERED && region->kind != RESERVED && region->kind != MAPPED)
        munmap(region->backing, region->bytes);
    free(region);
}

/* Only virtual-memory mappings join up with their neighbours. */
bool range_is_mapped(CUdeviceptr address, size_t bytes)
{
    const struct region *region = region_find(address);
    while (region && bytes > region->base + region->bytes - address) {
        const struct region *next = region_find(region->base + region->bytes);
        region = region->kind == MAPPED && next && next->kind == MAPPED ? next : NULL;
    }
    return region != NULL;
}

/* Where these bytes are, or NULL if a kernel of this context would fault on them. */
void *memory_reach(CUcontext context, CUdeviceptr address, size_t bytes)
{
    const struct region *region = region_find(address);
    if (!region || bytes > region->base + region->bytes - address)
        return NULL;
    if (region->kind == MAPPED && !(region->access & 1U << context->device))
        return NULL;
    if (region->kind == DEVICE && region->context != context &&
        region->context != context->primary && !(context->peers & 1U << region->device))
        return NULL;
    return region->backing + (address - region->base);
}

static CUresult allocate(CUcontext context, enum region_kind kind, CUdeviceptr *address,
                         size_t bytes)
{
    REQUIRE(address && bytes, INVALID_VALUE);
    size_t room = FAKE_DEVICE_BYTES - (kind == DEVICE ? device_bytes_used[context->device] : 0);
    REQUIRE(bytes <= room, OUT_OF_MEMORY);
    bool host_visible = kind == MANAGED || kind == PINNED;
    CUdeviceptr base = host_visible ? 0 : address_find_free(bytes, ALIGNMENT);
    char *backing = host_visible || base ? backing_new(bytes) : NULL;
    REQUIRE(backing, OUT_OF_MEMORY);
    *address = host_visible ? (uintptr_t)backing : base;
    struct region *region = region_add(kind, *address, bytes, backing);
    region_own(region, context);
    if (kind == DEVICE) {
        device_bytes_used[context->device] += bytes;
        module_region_mapped(region);
    }
    return CUDA_SUCCESS;
}

static CUresult allocate_now(enum region_kind kind, CUdeviceptr *address, size_t bytes)
{
    TRY(capture_check_unsafe_call());
    return allocate(context_current(), kind, address, bytes);
}

static struct region *find_freeable(CUdeviceptr address, unsigned kinds)
{
    struct region *region = region_find(address);
    bool freeable =
        region && region->base == address && kinds & 1U << region->kind && !region->free_queued;
    return freeable ? region : NULL;
}

/* Waits for the GPU first, which is why frees so often report someone else's fault. */
static CUresult free_now(CUdeviceptr address, unsigned kinds)
{
    TRY(capture_check_unsafe_call());
    struct region *region = find_freeable(address, kinds);
    REQUIRE(region, INVALID_VALUE);
    /* As cuda.h says of cuMemFree. */
    if (!region->is_from_pool)
        TRY(gpu_drain(context_current()));
    region = find_freeable(address, kinds);
    REQUIRE(region, INVALID_VALUE);
    region_free(region);
    return CUDA_SUCCESS;
}

/* The 32-bit ABI is still exported, but no context accepts it. */
API(cuMemAlloc, , 2000, unsigned *address UNUSED, unsigned bytes UNUSED)
{
    ENTER(NEEDS_INIT);
    return CUDA_ERROR_INVALID_CONTEXT;
}

API(cuMemAlloc, _v2, 3020, CUdeviceptr *address, size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    return allocate_now(DEVICE, address, bytes);
}

API(cuMemAllocPitch, _v2, 3020, CUdeviceptr *address, size_t *pitch, size_t width, size_t height,
    unsigned element_bytes UNUSED)
{
    ENTER(NEEDS_CONTEXT);
    size_t bytes;
    REQUIRE(pitch, INVALID_VALUE);
    *pitch = round_up(width, ALIGNMENT);
    REQUIRE(!__builtin_mul_overflow(*pitch, height, &bytes), OUT_OF_MEMORY);
    return allocate_now(DEVICE, address, bytes);
}

API(cuMemAllocManaged, , 6000, CUdeviceptr *address, size_t bytes, unsigned flags UNUSED)
{
    ENTER(NEEDS_CONTEXT);
    return allocate_now(MANAGED, address, bytes);
}

/* Of bytes, in one dimension. */
API(cuArrayCreate, _v2, 3020, CUarray *array, const CUDA_ARRAY_DESCRIPTOR *shape)
{
    ENTER(NEEDS_CONTEXT);
    return allocate_now(DEVICE, (CUdeviceptr *)array, shape->Width);
}

API(cuMemFree, _v2, 3020, CUdeviceptr address)
{
    ENTER(NEEDS_CONTEXT);
    return address ? free_now(address, 1U << DEVICE | 1U << MANAGED) : CUDA_SUCCESS;
}

static CUresult allocate_in_order(enum region_kind kind, CUdeviceptr *address, size_t bytes,
                                  CUstream stream)
{
    TRY(stream_resolve(&stream));
    TRY(allocate(stream->context, kind, address, bytes));
    region_find(*address)->is_from_pool = true;
    CUresult status = stream_submit(stream, &(struct work){.kind = ALLOCATE});
    if (status != CUDA_SUCCESS)
        region_free(region_find(*address));
    return status;
}

STREAM_API(cuMemAllocAsync, , _ptsz, 11020, (address, bytes, stream), CUdeviceptr *address,
           size_t bytes, CUstream stream)
{
    ENTER(NEEDS_INIT);
    return allocate_in_order(DEVICE, address, bytes, stream);
}

/* A pool is no more than its type of memory. */
API(cuMemPoolCreate, , 11020, CUmemoryPool *pool, const CUmemPoolProps *properties)
{
    ENTER(NEEDS_INIT);
    REQUIRE(pool && properties, INVALID_VALUE);
    *pool = (CUmemoryPool)(uintptr_t)properties->allocType;
    return CUDA_SUCCESS;
}

STREAM_API(cuMemAllocFromPoolAsync, , _ptsz, 11020, (address, bytes, pool, stream),
           CUdeviceptr *address, size_t bytes, CUmemoryPool pool, CUstream stream)
{
    ENTER(NEEDS_INIT);
    bool is_managed = (uintptr_t)pool == CU_MEM_ALLOCATION_TYPE_MANAGED;
    return allocate_in_order(is_managed ? MANAGED : DEVICE, address, bytes, stream);
}

/* A captured free leaves the memory in place, because every replay uses the same address. */
STREAM_API(cuMemFreeAsync, , _ptsz, 11020, (address, stream), CUdeviceptr address, CUstream stream)
{
    ENTER(NEEDS_INIT);
    TRY(stream_resolve(&stream));
    struct region *region = find_freeable(address, 1U << DEVICE);
    REQUIRE(region, INVALID_VALUE);
    TRY(stream_submit(stream, &(struct work){.kind = FREE, .address = address}));
    region->free_queued = !stream->capture;
    return CUDA_SUCCESS;
}

static CUresult allocate_pinned(void **pointer, size_t bytes)
{
    CUdeviceptr address;
    REQUIRE(pointer, INVALID_VALUE);
    TRY(allocate_now(PINNED, &address, bytes));
    *pointer = (void *)address;
    return CUDA_SUCCESS;
}

API(cuMemHostAlloc, , 2020, void **pointer, size_t bytes, unsigned flags UNUSED)
{
    ENTER(NEEDS_CONTEXT);
    return allocate_pinned(pointer, bytes);
}

API(cuMemAllocHost, _v2, 3020, void **pointer, size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    return allocate_pinned(pointer, bytes);
}

API(cuMemFreeHost, , 2000, void *pointer)
{
    ENTER(NEEDS_CONTEXT);
    return pointer ? free_now((uintptr_t)pointer, 1U << PINNED) : CUDA_SUCCESS;
}

API(cuMemHostRegister, _v2, 6050, void *pointer, size_t bytes, unsigned flags UNUSED)
{
    ENTER(NEEDS_CONTEXT);
    CUdeviceptr base = (uintptr_t)pointer;
    REQUIRE(base && bytes && !is_device_address(base), INVALID_VALUE);
    TRY(capture_check_unsafe_call());
    for (const struct region *region = all_regions; region; region = region->next)
        REQUIRE(region->base >= base + bytes || region->base + region->bytes <= base,
                HOST_MEMORY_ALREADY_REGISTERED);
    region_own(region_add(REGISTERED, base, bytes, pointer), context_current());
    return CUDA_SUCCESS;
}

API(cuMemHostUnregister, , 4000, void *pointer)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(find_freeable((uintptr_t)pointer, 1U << REGISTERED), HOST_MEMORY_NOT_REGISTERED);
    return free_now((uintptr_t)pointer, 1U << REGISTERED);
}

API(cuMemHostGetDevicePointer, _v2, 3020, CUdeviceptr *address, void *pointer, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    const struct region *region = region_find((uintptr_t)pointer);
    REQUIRE(address && !flags && region && !is_device_address(region->base), INVALID_VALUE);
    *address = (uintptr_t)pointer;
    return CUDA_SUCCESS;
}

/* A handle carries only the size: opening it gives fresh memory, in any process. */
API(cuIpcGetMemHandle, , 4010, CUipcMemHandle *handle, CUdeviceptr address)
{
    ENTER(NEEDS_CONTEXT);
    const struct region *region = region_find(address);
    REQUIRE(handle && region && region->kind == DEVICE, INVALID_VALUE);
    memset(handle, 0, sizeof(*handle));
    memcpy(handle, &region->bytes, sizeof(region->bytes));
    return CUDA_SUCCESS;
}

API(cuIpcOpenMemHandle, _v2, 11000, CUdeviceptr *address, CUipcMemHandle handle,
    unsigned flags UNUSED)
{
    ENTER(NEEDS_CONTEXT);
    size_t bytes;
    memcpy(&bytes, &handle, sizeof(bytes));
    return allocate_now(IMPORTED, address, bytes);
}

API(cuIpcCloseMemHandle, , 4010, CUdeviceptr address)
{
    ENTER(NEEDS_CONTEXT);
    return free_now(address, 1U << IMPORTED);
}
