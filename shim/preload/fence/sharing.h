/*
 * CUDA's IPC handles for fenced buffers, which the driver makes only for its own allocations.
 * Such a handle names a socket, where the owner hands out the memory's file descriptor; so the
 * process that opens it must run under the shim too. Thread-safe; hold no lock.
 */
#ifndef CG_FENCE_SHARING_H
#define CG_FENCE_SHARING_H

#include "preload/fence/fence.h"

/* For the live buffer that holds the address. */
CUresult cg_sharing_export(CUipcMemHandle *result, uint64_t address);

bool cg_sharing_is_ours(const CUipcMemHandle *handle);
CUresult cg_sharing_open(const CUipcMemHandle *given, uint64_t *address);

/* Whether the address is in a buffer that was opened here. */
bool cg_sharing_find(uint64_t address, struct cg_fenced *found);
CUresult cg_sharing_close(uint64_t address);

/* Closes what was opened in a context that has ended, as the driver does. */
void cg_sharing_end(CUcontext context);

/* Whether the address is in a fenced buffer, be it this process's or one that was opened here. */
bool cg_own_or_shared_find(uint64_t address, struct cg_fenced *found);

/* For the buffers that were opened here, after a GPU was given access to another's memory. */
void cg_sharing_open_to_peers(void);

#endif
