#include "preload/fence/mapping.h"

#include "base/util.h"
#include "preload/host/process.h"
#include "preload/real/driver.h"
#include "preload/state/devices.h"

/* An overrun by a multiple of the buffer's size should not land in the next slot. */
#define LEAST_GUARD (UINT64_C(32) << 20)
#define MOST_GUARD (UINT64_C(1) << 30)

static CG_PROCESS_STATE _Atomic uint64_t pool_peers;

static bool supports(int device, CUdevice_attribute feature)
{
    int value = 0;

    return CG_DRIVER(cuDeviceGetAttribute, &value, feature, device) == CUDA_SUCCESS && value;
}

void cg_mapping_prepare(struct cg_arena *arena, int device)
{
    CUmemAllocationProp *properties = &arena->properties;
    size_t granule = 0;

    properties->type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties->location = (CUmemLocation){CU_MEM_LOCATION_TYPE_DEVICE, {device}};
    /* What cudaMalloc gives can be shared with other processes, and with network cards. */
    if (supports(device, CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED))
        properties->requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
    properties->allocFlags.gpuDirectRDMACapable =
        supports(device, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED);
    if (supports(device, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) &&
        CG_DRIVER(cuMemGetAllocationGranularity, &granule, properties,
                  CU_MEM_ALLOC_GRANULARITY_MINIMUM) == CUDA_SUCCESS)
        arena->granule = granule;
}

static CUresult open_to(const struct cg_mapping *mapping, int device)
{
    CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, {device}},
                              CU_MEM_ACCESS_FLAGS_PROT_READWRITE};

    return CG_DRIVER(cuMemSetAccess, mapping->start, mapping->bytes, &access, 1);
}

void cg_mapping_open_to_peers(const struct cg_mapping *mapping, int owner)
{
    for (int device = 0; device < cg_device_count(); device++)
        if (device != owner && (cg_peer_access_enabled(device, owner) || pool_peers >> device & 1))
            open_to(mapping, device);
}

void cg_mapping_note_pool_peer(int device)
{
    if (device >= 0 && device < CG_MOST_DEVICES)
        pool_peers |= UINT64_C(1) << device;
}

CUresult cg_mapping_place(struct cg_mapping *mapping, CUmemGenericAllocationHandle handle,
                          uint64_t bytes, int device)
{
    uint64_t guard = CG_MIN(CG_MAX(bytes, LEAST_GUARD), MOST_GUARD);

    *mapping =
        (struct cg_mapping){.reserved_bytes = bytes + 2 * guard, .bytes = bytes, .handle = handle};
    CUresult result =
        CG_DRIVER(cuMemAddressReserve, &mapping->reserved, mapping->reserved_bytes, 0, 0, 0);
    if (result != CUDA_SUCCESS) {
        CG_DRIVER(cuMemRelease, handle);
        return result;
    }
    mapping->start = mapping->reserved + guard;
    result = CG_DRIVER(cuMemMap, mapping->start, bytes, 0, handle, 0);
    if (result == CUDA_SUCCESS)
        result = open_to(mapping, device);
    if (result != CUDA_SUCCESS)
        cg_mapping_destroy(mapping);
    return result;
}

bool cg_mapping_create(struct cg_mapping *mapping, const struct cg_arena *arena, uint64_t bytes)
{
    CUmemGenericAllocationHandle handle;

    return CG_DRIVER(cuMemCreate, &handle, bytes, &arena->properties, 0) == CUDA_SUCCESS &&
           cg_mapping_place(mapping, handle, bytes, cg_arena_device(arena)) == CUDA_SUCCESS;
}

void cg_mapping_unmap(const struct cg_mapping *mapping)
{
    CG_DRIVER(cuMemUnmap, mapping->start, mapping->bytes);
    CG_DRIVER(cuMemRelease, mapping->handle);
}

void cg_mapping_unreserve(const struct cg_mapping *mapping)
{
    CG_DRIVER(cuMemAddressFree, mapping->reserved, mapping->reserved_bytes);
}

void cg_mapping_destroy(const struct cg_mapping *mapping)
{
    cg_mapping_unmap(mapping);
    cg_mapping_unreserve(mapping);
}
