#include "preload/rules/memory_facts.h"

#include "preload/host/peek.h"
#include "preload/real/driver.h"
#include "preload/state/devices.h"

/* This form succeeds on memory that the driver does not know, and answers 0. */
static bool ask(uint64_t address, CUpointer_attribute attribute, void *answer)
{
    return CG_DRIVER(cuPointerGetAttributes, 1, &attribute, &answer, address) == CUDA_SUCCESS;
}

static bool is_unknown_to_driver(uint64_t address)
{
    unsigned type = 0;

    return ask(address, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, &type) && !type;
}

bool cg_host_can_read(uint64_t address)
{
    unsigned char byte;

    return cg_peek(&byte, address, 1);
}

bool cg_is_pageable(uint64_t address)
{
    return is_unknown_to_driver(address) && cg_host_can_read(address);
}

/* A pool's block stays known to the driver until the stream has reached the free. */
static bool is_free_pending(uint64_t address, const struct cg_allocation *freed)
{
    uint64_t base = 0;
    uint64_t size = 0;

    return freed->memory == CG_MEMORY_STREAM_ORDERED &&
           ask(address, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, &base) && base == freed->base &&
           ask(address, CU_POINTER_ATTRIBUTE_RANGE_SIZE, &size) && size == freed->size;
}

bool cg_is_still_freed(uint64_t address, const struct cg_allocation *freed)
{
    /* The fence keeps the address to itself for as long as the table remembers it. */
    if (freed->is_fenced)
        return true;
    if (freed->memory == CG_MEMORY_REGISTERED)
        return false;
    return is_unknown_to_driver(address) ? !cg_host_can_read(address)
                                         : is_free_pending(address, freed);
}

bool cg_is_plain_memory(const struct cg_allocation *allocation)
{
    return allocation->memory == CG_MEMORY_DEVICE || allocation->memory == CG_MEMORY_PITCHED;
}

bool cg_seems_foreign(const struct cg_allocation *allocation, int device)
{
    if (device < 0 || allocation->device < 0 || allocation->device == device)
        return false;
    if (cg_is_plain_memory(allocation))
        return !cg_peer_access_enabled(device, allocation->device);
    /* Managed memory migrates, and another process's memory may bring peer access with it. */
    return allocation->memory == CG_MEMORY_MAPPED || allocation->memory == CG_MEMORY_STREAM_ORDERED;
}

bool cg_is_out_of_reach(uint64_t address, const struct cg_allocation *allocation)
{
    unsigned access = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    uint64_t alias = address;

    if (ask(address, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, &access) &&
        access == CU_MEM_ACCESS_FLAGS_PROT_NONE)
        return true;
    return cg_is_plain_memory(allocation) &&
           ask(address, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, &alias) && !alias;
}

bool cg_is_stream_ordered(uint64_t address)
{
    struct cg_allocation allocation;

    return cg_allocation_find(address, &allocation) &&
           allocation.memory == CG_MEMORY_STREAM_ORDERED;
}
