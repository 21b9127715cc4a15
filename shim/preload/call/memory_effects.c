#include "base/map.h"
#include "preload/call/hooks.h"
#include "preload/fence/sharing.h"
#include "preload/frameworks/pytorch/pytorch.h"
#include "preload/host/lock.h"
#include "preload/host/process.h"
#include "preload/progress/streams.h"
#include "preload/real/driver.h"
#include "preload/state/allocations.h"
#include "preload/state/devices.h"

/* The handles of physical memory, to their device counted from 1; under the lock. */
static CG_PROCESS_STATE struct {
    struct cg_lock_PHYSICAL_MEMORY lock;
    struct cg_map devices;
} physical;

void cg_physical_created(struct cg_record *record)
{
    const CUmemAllocationProp *properties = cg_record_data(record, CG_ROLE_PROPERTIES);

    if (!properties || properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
        return;
    CG_HOLD(&physical.lock);
    cg_map_put(&physical.devices, cg_record_word(record, CG_ROLE_RESULT),
               (void *)((intptr_t)properties->location.id + 1));
}

void cg_before_physical_release(struct cg_call *call)
{
    CG_HOLD(&physical.lock);
    cg_map_take(&physical.devices, cg_record_arg(call->record, CG_ROLE_PHYSICAL));
}

static int device_of_physical(uint64_t handle)
{
    CG_HOLD(&physical.lock);
    return (int)(intptr_t)cg_map_get(&physical.devices, handle) - 1;
}

/* A pool may be another device's than the stream's, or the host's, or managed. */
static int device_of_address(uint64_t address)
{
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                        CU_POINTER_ATTRIBUTE_IS_MANAGED};
    unsigned type = 0;
    int device = CG_NO_DEVICE;
    unsigned is_managed = 0;

    CG_DRIVER(cuPointerGetAttributes, CG_COUNT(attributes), attributes,
              (void *[]){&type, &device, &is_managed}, address);
    return type == CU_MEMORYTYPE_DEVICE && !is_managed && device >= 0 ? device : CG_NO_DEVICE;
}

static void find_owner(struct cg_allocation *allocation, const struct cg_record *record)
{
    struct cg_fenced buffer;

    if (cg_own_or_shared_find(allocation->base, &buffer)) {
        allocation->size = buffer.size;
        allocation->context = (uintptr_t)buffer.context;
        allocation->device = buffer.device;
        allocation->is_fenced = allocation->memory != CG_MEMORY_IPC;
        return;
    }
    switch (allocation->memory) {
    case CG_MEMORY_MAPPED:
        allocation->device = device_of_physical(cg_record_arg(record, CG_ROLE_PHYSICAL));
        return;
    case CG_MEMORY_STREAM_ORDERED:
        allocation->device = device_of_address(allocation->base);
        return;
    case CG_MEMORY_IPC:
        allocation->device = device_of_address(allocation->base);
        CG_DRIVER(cuMemGetAddressRange_v2, NULL, &allocation->size, allocation->base);
        return;
    case CG_MEMORY_PINNED:
    case CG_MEMORY_REGISTERED:
        break;
    default:
        allocation->device = cg_device_current();
    }
    allocation->context = (uintptr_t)cg_current_handle();
}

static bool is_in_capture(const struct cg_record *record)
{
    return cg_role_index(record->function, CG_ROLE_STREAM) >= 0 &&
           cg_stream_is_capturing(cg_stream_of(record));
}

void cg_allocated(struct cg_record *record)
{
    uint64_t given = cg_record_arg(record, CG_ROLE_ADDRESS);
    struct cg_allocation allocation = {
        .base = given ? given : cg_record_word(record, CG_ROLE_RESULT),
        .size = cg_record_arg(record, CG_ROLE_SIZE),
        .memory = record->function->memory,
        .device = CG_NO_DEVICE,
    };

    if (allocation.memory == CG_MEMORY_PITCHED)
        allocation.size =
            cg_record_word(record, CG_ROLE_PITCH) * cg_record_arg(record, CG_ROLE_ROWS);
    /* A graph's own memory comes and goes with each replay, unseen. */
    if (is_in_capture(record)) {
        cg_allocations_forget(allocation.base, allocation.size);
        return;
    }
    find_owner(&allocation, record);
    cg_record_take_stacks(record);
    allocation.made = cg_call_site_of(record);
    cg_allocations_add(allocation);
    cg_pytorch_allocated(record);
}

int cg_after_allocate(struct cg_call *call, int status)
{
    enum cg_memory memory = call->function->memory;

    return memory == CG_MEMORY_DEVICE || memory == CG_MEMORY_PITCHED ||
                   memory == CG_MEMORY_STREAM_ORDERED
               ? cg_retry_with_room(call, status)
               : status;
}

int cg_after_free(struct cg_call *call, int status)
{
    struct cg_record *record = call->record;
    uint64_t address = cg_record_arg(record, CG_ROLE_ADDRESS);

    /* The fence keeps the table itself. */
    if (status || !address || (call->is_answered && call->function->memory != CG_MEMORY_IPC) ||
        is_in_capture(record))
        return status;
    cg_record_take_stacks(record);
    cg_allocations_free(address, cg_record_arg(record, CG_ROLE_SIZE), record);
    return status;
}

void cg_peer_access_changed(struct cg_record *record)
{
    cg_peer_access_change(cg_device_current(),
                          cg_device_of_context(cg_record_arg(record, CG_ROLE_CONTEXT)),
                          record->function->effect == CG_EFFECT_PEER_ENABLE ? 1 : -1);
    cg_fence_open_to_peers();
    cg_sharing_open_to_peers();
}
