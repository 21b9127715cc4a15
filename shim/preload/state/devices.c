#include "preload/state/devices.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/util.h"
#include "preload/host/process.h"
#include "preload/real/driver.h"

struct machine {
    int count;
    struct cg_device devices[CG_MOST_DEVICES];
    _Atomic uint64_t primary_contexts[CG_MOST_DEVICES];
    atomic_int peers[CG_MOST_DEVICES][CG_MOST_DEVICES];
};

static CG_PROCESS_STATE struct machine *_Atomic machine;

static int attribute(CUdevice device, CUdevice_attribute which)
{
    int value = 0;

    CG_DRIVER(cuDeviceGetAttribute, &value, which, device);
    return value;
}

static void describe(struct cg_device *device, int index)
{
    CUdevice handle = index;
    size_t total = 0;

    CG_DRIVER(cuDeviceGet, &handle, index);
    CG_DRIVER(cuDeviceGetName, device->name, sizeof device->name - 1, handle);
    CG_DRIVER(cuDeviceGetPCIBusId, device->pci_bus_id, sizeof device->pci_bus_id - 1, handle);
    CG_DRIVER(cuDeviceTotalMem_v2, &total, handle);
    device->memory_total = total;
    device->major = attribute(handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    device->minor = attribute(handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    device->most_shared_bytes =
        attribute(handle, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    device->reaches_pageable_memory = attribute(handle, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS);
    device->is_under_mps = attribute(handle, CU_DEVICE_ATTRIBUTE_MPS_ENABLED);
}

void cg_devices_load(void)
{
    struct machine *found = machine ? NULL : calloc(1, sizeof *found);
    struct machine *none = NULL;

    if (!found)
        return;
    if (CG_DRIVER(cuDeviceGetCount, &found->count) == CUDA_ERROR_NOT_INITIALIZED) {
        free(found);
        return;
    }
    found->count = CG_MIN(found->count, CG_MOST_DEVICES);
    for (int i = 0; i < found->count; i++)
        describe(&found->devices[i], i);
    if (!atomic_compare_exchange_strong(&machine, &none, found))
        free(found);
}

bool cg_devices_loaded(void)
{
    return machine != NULL;
}

int cg_device_count(void)
{
    return machine ? machine->count : 0;
}

const struct cg_device *cg_device(int index)
{
    return index >= 0 && index < cg_device_count() ? &machine->devices[index] : NULL;
}

int cg_device_current(void)
{
    CUdevice device;

    return machine && CG_DRIVER(cuCtxGetDevice, &device) == CUDA_SUCCESS ? device : -1;
}

int cg_device_of_context(uint64_t context)
{
    if (!context)
        return -1;
    CG_ENTER_CONTEXT(entered, (CUcontext)context);
    return entered == CUDA_SUCCESS ? cg_device_current() : -1;
}

void cg_primary_context_note(int device, uint64_t context)
{
    if (cg_device(device))
        machine->primary_contexts[device] = context;
}

uint64_t cg_primary_context(int device)
{
    return cg_device(device) ? machine->primary_contexts[device] : 0;
}

void cg_peer_access_change(int from, int to, int change)
{
    if (cg_device(from) && cg_device(to))
        machine->peers[from][to] += change;
}

bool cg_peer_access_enabled(int from, int to)
{
    return cg_device(from) && cg_device(to) && machine->peers[from][to] > 0;
}
