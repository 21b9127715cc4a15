#include "preload/fence/sharing.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "preload/fence/fd_server.h"
#include "preload/fence/mapping.h"
#include "preload/fence/table.h"
#include "preload/host/lock.h"
#include "preload/host/process.h"
#include "preload/host/sorted.h"
#include "preload/real/driver.h"
#include "preload/state/devices.h"

#define MAGIC UINT64_C(0x3165636e65666763) /* "cgfence1" */

struct handle {
    uint64_t magic;
    uint64_t server;
    struct cg_fd_request request;
    uint64_t bytes;
    uint64_t offset;
    uint64_t size;
};
_Static_assert(sizeof(struct handle) == sizeof(CUipcMemHandle), "it travels as CUDA's own");

struct import {
    struct cg_mapping mapping;
    struct cg_fd_request request;
    struct cg_fenced buffer;
    unsigned opens;
};

/* `lock` guards the table. */
static CG_PROCESS_STATE struct {
    /* Held while a handle is opened, so that two threads get one address, as from the driver. */
    struct cg_lock_IMPORT_OPENING opening;
    /* Never held while the owner is asked, who may be slow to answer. */
    struct cg_lock_IMPORTS lock;
    struct cg_sorted table;
} imports;

static int descriptor_for(const struct cg_fd_request *request)
{
    int descriptor = -1;

    cg_lock(&cg_slots_lock);
    struct cg_slot *slot = cg_slot_at(request->address);
    bool is_valid = slot && slot->state == CG_SLOT_LIVE && slot->token[0] &&
                    memcmp(slot->token, request->token, sizeof slot->token) == 0;
    if (is_valid)
        slot->pins++;
    cg_unlock(&cg_slots_lock);
    if (!is_valid)
        return -1;
    if (CG_DRIVER(cuMemExportToShareableHandle, &descriptor, slot->mapping.handle,
                  CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0) != CUDA_SUCCESS)
        descriptor = -1;
    slot->pins--;
    return descriptor;
}

CUresult cg_sharing_export(CUipcMemHandle *result, uint64_t address)
{
    struct handle handle = {.magic = MAGIC, .server = cg_fd_server_start(descriptor_for)};
    uint64_t *token = handle.request.token;

    if (!handle.server || getrandom(token, sizeof handle.request.token, 0) < 0)
        return CUDA_ERROR_OPERATING_SYSTEM;
    token[0] |= 1;

    cg_lock(&cg_slots_lock);
    struct cg_slot *slot = cg_slot_at(address);
    bool is_live = slot && slot->state == CG_SLOT_LIVE;
    if (is_live) {
        if (!slot->token[0])
            memcpy(slot->token, token, sizeof slot->token);
        memcpy(token, slot->token, sizeof slot->token);
        handle.request.address = slot->address;
        handle.bytes = slot->mapping.bytes;
        handle.offset = slot->address - slot->mapping.start;
        handle.size = slot->size;
    }
    cg_unlock(&cg_slots_lock);
    if (!is_live || !result)
        return CUDA_ERROR_INVALID_VALUE;
    memcpy(result, &handle, sizeof handle);
    return CUDA_SUCCESS;
}

bool cg_sharing_is_ours(const CUipcMemHandle *handle)
{
    return memcmp(handle, &(uint64_t){MAGIC}, sizeof(uint64_t)) == 0;
}

static CUresult map(struct import *import, const struct handle *handle)
{
    int descriptor = cg_fd_fetch(handle->server, &handle->request);
    CUmemGenericAllocationHandle memory;

    if (descriptor < 0)
        return CUDA_ERROR_INVALID_HANDLE;

    CUresult result =
        CG_DRIVER(cuMemImportFromShareableHandle, &memory, (void *)(intptr_t)descriptor,
                  CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
    close(descriptor);
    if (result == CUDA_SUCCESS)
        result = cg_mapping_place(&import->mapping, memory, handle->bytes, import->buffer.device);
    import->buffer.address = import->mapping.start + handle->offset;
    return result;
}

static void discard(struct import *import)
{
    cg_mapping_destroy(&import->mapping);
    free(import);
}

/* The context's first one, or the one for `request` if that is given. With the lock held. */
static struct import *import_in(CUcontext context, const struct cg_fd_request *request)
{
    struct import *import = cg_sorted_at_or_above(&imports.table, 0);

    while (import && (import->buffer.context != context ||
                      (request && memcmp(&import->request, request, sizeof *request) != 0)))
        import = cg_sorted_at_or_above(&imports.table, import->buffer.address + 1);
    return import;
}

/* 0 unless it is open already. */
static uint64_t open_again(const struct handle *handle, CUcontext context)
{
    CG_HOLD(&imports.lock);
    struct import *import = import_in(context, &handle->request);
    if (import)
        import->opens++;
    return import ? import->buffer.address : 0;
}

static CUresult open_first(const struct handle *handle, CUcontext context, uint64_t *address)
{
    struct import *import = malloc(sizeof *import);

    if (!import)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *import = (struct import){.request = handle->request,
                              .buffer = {0, handle->size, context, cg_device_current(), true},
                              .opens = 1};

    CUresult status = map(import, handle);
    if (status != CUDA_SUCCESS) {
        free(import);
        return status;
    }
    *address = import->buffer.address;
    cg_lock(&imports.lock);
    bool is_added = cg_sorted_add(&imports.table, *address, import);
    if (is_added)
        cg_mapping_open_to_peers(&import->mapping, import->buffer.device);
    cg_unlock(&imports.lock);
    if (!is_added)
        discard(import);
    return is_added ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cg_sharing_open(const CUipcMemHandle *given, uint64_t *address)
{
    struct handle handle;
    CUcontext context = cg_current_handle();

    memcpy(&handle, given, sizeof handle);
    if (!address)
        return CUDA_ERROR_INVALID_VALUE;
    if (!context)
        return CUDA_ERROR_INVALID_CONTEXT;
    cg_lock(&imports.opening);
    uint64_t opened = open_again(&handle, context);
    CUresult result = opened ? CUDA_SUCCESS : open_first(&handle, context, &opened);
    cg_unlock(&imports.opening);
    if (result == CUDA_SUCCESS)
        *address = opened;
    return result;
}

bool cg_sharing_find(uint64_t address, struct cg_fenced *found)
{
    CG_HOLD(&imports.lock);
    const struct import *import = cg_sorted_at_or_below(&imports.table, address);
    bool is_found = import && address - import->buffer.address < import->buffer.size;
    if (is_found)
        *found = import->buffer;
    return is_found;
}

bool cg_own_or_shared_find(uint64_t address, struct cg_fenced *found)
{
    return cg_fence_find(address, found) || cg_sharing_find(address, found);
}

void cg_sharing_open_to_peers(void)
{
    CG_HOLD(&imports.lock);
    for (const struct import *import = cg_sorted_at_or_above(&imports.table, 0); import;
         import = cg_sorted_at_or_above(&imports.table, import->buffer.address + 1))
        cg_mapping_open_to_peers(&import->mapping, import->buffer.device);
}

CUresult cg_sharing_close(uint64_t address)
{
    cg_lock(&imports.lock);
    struct import *import = cg_sorted_at_or_below(&imports.table, address);
    bool is_found = import && import->buffer.address == address;
    bool is_last = is_found && --import->opens == 0;
    if (is_last)
        cg_sorted_take(&imports.table, address);
    cg_unlock(&imports.lock);
    if (is_last)
        discard(import);
    return is_found ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static struct import *take_any_of(CUcontext context)
{
    CG_HOLD(&imports.lock);
    struct import *import = import_in(context, NULL);
    if (import)
        cg_sorted_take(&imports.table, import->buffer.address);
    return import;
}

void cg_sharing_end(CUcontext context)
{
    for (struct import *import; (import = take_any_of(context));)
        discard(import);
}
