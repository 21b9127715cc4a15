/*
 * Questions about a fenced buffer's range. The driver gives the mapping's, but programs share a
 * buffer by its offset from the start. Only NCCL, which shares whole mappings, gets that answer.
 */
#include <string.h>

#include "call/effects.h"
#include "fence/sharing.h"

void cg_before_range_query(struct cg_call *call)
{
    uint64_t address = cg_record_arg(call->record, CG_ROLE_ADDRESS);
    uint64_t *base = (uint64_t *)cg_record_arg(call->record, CG_ROLE_RESULT);
    size_t *size = (size_t *)cg_record_arg(call->record, CG_ROLE_SIZE);
    struct cg_fenced buffer;

    if (!(cg_fence_find(address, &buffer) || cg_sharing_find(address, &buffer)) ||
        cg_record_is_from_nccl(call->record))
        return;
    if (!buffer.is_live || address - buffer.address >= buffer.size) {
        cg_call_answer(call, CUDA_ERROR_NOT_FOUND);
        return;
    }
    if (base)
        *base = buffer.address;
    if (size)
        *size = buffer.size;
    cg_call_answer(call, CUDA_SUCCESS);
}

static bool asks_for_one(const struct cg_call *call)
{
    return call->function->param_count == 3;
}

static bool is_of_range(CUpointer_attribute attribute)
{
    return attribute == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR ||
           attribute == CU_POINTER_ATTRIBUTE_RANGE_SIZE;
}

bool cg_pointer_query_matters(const struct cg_call *call)
{
    /* A list is not known to be readable until the driver has read it. */
    return !asks_for_one(call) || is_of_range((CUpointer_attribute)call->args[1]);
}

int cg_after_pointer_query(struct cg_call *call, int status)
{
    const uint64_t *args = call->args;
    bool is_one = asks_for_one(call);
    CUpointer_attribute only = (CUpointer_attribute)args[1];
    const CUpointer_attribute *attributes = is_one ? &only : (const void *)args[1];
    void *const *results = is_one ? (const void *)args : (const void *)args[2];
    uint64_t address = args[call->function->param_count - 1];
    struct cg_fenced buffer;

    for (unsigned i = 0; !status && i < (is_one ? 1 : (unsigned)args[0]); i++)
        if (is_of_range(attributes[i]) && results[i] &&
            (cg_fence_find(address, &buffer) || cg_sharing_find(address, &buffer)) &&
            !cg_record_is_from_nccl(call->record))
            memcpy(results[i],
                   attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_SIZE ? &buffer.size
                                                                    : &buffer.address,
                   sizeof(uint64_t));
    return status;
}
