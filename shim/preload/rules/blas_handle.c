#include "preload/rules/blas_handle.h"

#include <inttypes.h>

#include "api/generated/cublas.h"
#include "preload/rules/buffers.h"
#include "preload/rules/findings.h"
#include "preload/state/blocks.h"

/* Every setter takes the handle and then its value. */
#define VALUE 1

struct cg_blas_handle cg_blas_handle_of(const struct cg_record *call)
{
    const struct cg_object *object = cg_record_object(call, 0);

    if (!object || object->is_partial || object->is_destroyed)
        return (struct cg_blas_handle){0};

    struct cg_blas_handle handle = {.scalars = CG_SCALAR_ON_HOST};
    for (uint16_t i = 0; i < object->count; i++) {
        const struct cg_record *setter = object->settings[i].record;

        if (setter->function->param_count <= VALUE)
            continue;
        switch (setter->function->params[VALUE].role) {
        case CG_ROLE_BLAS_POINTER_MODE:
            handle.scalars = setter->args[VALUE] == CUBLAS_POINTER_MODE_HOST ? CG_SCALAR_ON_HOST
                             : setter->args[VALUE] == CUBLAS_POINTER_MODE_DEVICE
                                 ? CG_SCALAR_ON_DEVICE
                                 : CG_SCALAR_ANYWHERE;
            break;
        case CG_ROLE_BLAS_WORKSPACE:
            handle.workspace = setter;
            break;
        case CG_ROLE_STREAM: /* cublasSetStream goes back to the library's own workspace */
            handle.workspace = NULL;
            break;
        default:
            break;
        }
    }
    return handle;
}

void cg_blas_check_workspace(struct cg_record *call, const struct cg_blas_handle *handle)
{
    if (!handle->workspace)
        return;

    uint64_t address = handle->workspace->args[VALUE];
    uint64_t size = cg_record_arg(handle->workspace, CG_ROLE_BLAS_WORKSPACE_SIZE);
    struct cg_allocation allocation;
    if (!size || !cg_allocation_find(address, &allocation))
        return;

    struct cg_block block;
    if (cg_block_find(address, &allocation, &block))
        allocation = block.range;

    bool is_reused = allocation.made.seq > handle->workspace->seq;
    if (cg_breaks(CG_RULE_BLAS_WORKSPACE_FREED, allocation.freed.function || is_reused))
        cg_flag_with(call, CG_RULE_BLAS_WORKSPACE_FREED,
                     (struct cg_evidence){.allocation = is_reused ? NULL : &allocation},
                     "the handle's workspace (0x%" PRIx64 ", %" PRIu64 " bytes) was freed%s; "
                     "keep it, or call cublasSetWorkspace again",
                     address, size, is_reused ? ", and its address given out again" : "");
    else
        cg_check_buffer(call,
                        &(struct cg_buffer){.name = "workspace",
                                            .address = address,
                                            .high = size,
                                            .reason = "the size given to cublasSetWorkspace"});
}
