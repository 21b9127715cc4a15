/* Questions and hints about memory. */
#include "internal.h"

API(cuMemGetInfo, _v2, 3020, size_t *available, size_t *total)
{
    ENTER(NEEDS_CONTEXT);
    if (available)
        *available = FAKE_DEVICE_BYTES - device_bytes_used[context_current()->device];
    if (total)
        *total = FAKE_DEVICE_BYTES;
    return CUDA_SUCCESS;
}

API(cuMemGetAddressRange, _v2, 3020, CUdeviceptr *base, size_t *bytes, CUdeviceptr address)
{
    ENTER(NEEDS_CONTEXT);
    const struct region *region = region_find(address);
    REQUIRE(region, NOT_FOUND);
    if (base)
        *base = region->base;
    if (bytes)
        *bytes = region->bytes;
    return CUDA_SUCCESS;
}

static CUresult answer(void *data, size_t bytes, uint64_t value)
{
    REQUIRE(data, INVALID_VALUE);
    if (bytes == sizeof(uint32_t))
        *(uint32_t *)data = (uint32_t)value;
    else
        memcpy(data, &value, sizeof(value));
    return CUDA_SUCCESS;
}

static CUresult get_attribute(void *data, CUpointer_attribute attribute, CUdeviceptr address)
{
    static const struct region unknown = {.device = -2};
    const struct region *found = region_find(address), *region = found ? found : &unknown;
    bool host = region->kind == PINNED || region->kind == REGISTERED;

    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        return answer(data, 8, (uintptr_t)region->context);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return answer(data, 4, !found ? 0 : host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        return answer(data, 8, found ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        return answer(data, 8, host || region->kind == MANAGED ? address : 0);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        return answer(data, 8, region->id);
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
        return answer(data, 4, 0);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        return answer(data, 4, region->kind == MANAGED);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return answer(data, 4, region->device);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        return answer(data, 8, region->base);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        return answer(data, 8, region->bytes);
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
        REQUIRE(context_current(), INVALID_CONTEXT);
        return answer(data, 4,
                      memory_reach(context_current(), address, 1)
                          ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE
                          : CU_MEM_ACCESS_FLAGS_PROT_NONE);
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
}

API(cuPointerGetAttribute, , 4000, void *data, CUpointer_attribute attribute, CUdeviceptr address)
{
    ENTER(NEEDS_INIT);
    REQUIRE(region_find(address), INVALID_VALUE);
    return get_attribute(data, attribute, address);
}

/* The value is not kept. */
API(cuPointerSetAttribute, , 6000, const void *value UNUSED, CUpointer_attribute attribute,
    CUdeviceptr address)
{
    ENTER(NEEDS_HEALTH);
    REQUIRE(attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS && region_find(address), INVALID_VALUE);
    REQUIRE(region_find(address)->kind != MAPPED, NOT_SUPPORTED);
    return CUDA_SUCCESS;
}

/* Unlike the single query, this one succeeds on unknown memory. */
API(cuPointerGetAttributes, , 7000, unsigned count, CUpointer_attribute *attributes, void **data,
    CUdeviceptr address)
{
    ENTER(NEEDS_INIT);
    REQUIRE(attributes && data, INVALID_VALUE);
    for (unsigned i = 0; i < count; i++)
        TRY(get_attribute(data[i], attributes[i], address));
    return CUDA_SUCCESS;
}

/* Checks the device, so that an argument garbled on the way shows in the status. */
static CUresult advise(CUdeviceptr address, size_t bytes, CUdevice device)
{
    REQUIRE(range_is_mapped(address, bytes), INVALID_VALUE);
    REQUIRE(device >= -1 && device < device_count, INVALID_DEVICE);
    return CUDA_SUCCESS;
}

API(cuMemAdvise, , 8000, CUdeviceptr address, size_t bytes, CUmem_advise advice UNUSED,
    CUdevice device)
{
    ENTER(NEEDS_CONTEXT);
    return advise(address, bytes, device);
}

API(cuMemAdvise, _v2, 12020, CUdeviceptr address, size_t bytes, CUmem_advise advice UNUSED,
    CUmemLocation location)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(location.type != CU_MEM_LOCATION_TYPE_INVALID, INVALID_VALUE);
    return advise(address, bytes, location.id);
}
