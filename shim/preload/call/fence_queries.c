/*
 * A fenced buffer's range and attributes. The driver gives the mapping's, but programs share a
 * buffer by its offset from the start. Only NCCL, which shares whole mappings, gets that answer.
 */
#include <string.h>

#include "base/options.h"
#include "preload/call/hooks.h"
#include "preload/fence/sharing.h"
#include "preload/host/peek.h"
#include "preload/real/driver.h"
#include "preload/rules/memory_facts.h"

void cg_before_range_query(struct cg_call *call)
{
    uint64_t address = cg_record_arg(call->record, CG_ROLE_ADDRESS);
    uint64_t *base = (uint64_t *)cg_record_arg(call->record, CG_ROLE_RESULT);
    size_t *size = (size_t *)cg_record_arg(call->record, CG_ROLE_SIZE);
    struct cg_fenced buffer;

    if (!cg_own_or_shared_find(address, &buffer) || cg_record_is_from_nccl(call->record))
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

static bool differs_for_mapping(CUpointer_attribute attribute)
{
    return attribute == CU_POINTER_ATTRIBUTE_CONTEXT ||
           attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS ||
           attribute == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR ||
           attribute == CU_POINTER_ATTRIBUTE_RANGE_SIZE;
}

bool cg_pointer_query_matters(const struct cg_call *call)
{
    /* A list is not known to be readable until the driver has read it. */
    return cg_options.fence &&
           (!asks_for_one(call) || differs_for_mapping((CUpointer_attribute)call->args[1]));
}

static bool has_synchronous_memops(CUcontext context)
{
    unsigned flags = 0;

    CG_ENTER_CONTEXT(entered, context);
    if (entered == CUDA_SUCCESS)
        CG_DRIVER(cuCtxGetFlags, &flags);
    return flags & CU_CTX_SYNC_MEMOPS;
}

static void correct(void *result, CUpointer_attribute attribute, const struct cg_fenced *buffer)
{
    if (attribute == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
        memcpy(result, &buffer->address, sizeof buffer->address);
    else if (attribute == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
        memcpy(result, &buffer->size, sizeof buffer->size);
    else if (attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS &&
             has_synchronous_memops(buffer->context))
        *(unsigned char *)result = 1;
    else if (attribute == CU_POINTER_ATTRIBUTE_CONTEXT && !cg_is_stream_ordered(buffer->address))
        *(CUcontext *)result = buffer->context;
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
        if (differs_for_mapping(attributes[i]) && results[i] &&
            cg_own_or_shared_find(address, &buffer) && buffer.is_live &&
            !cg_record_is_from_nccl(call->record))
            correct(results[i], attributes[i], &buffer);
    return status;
}

static CUresult make_memops_synchronous(CUcontext context)
{
    unsigned flags = 0;

    CG_ENTER_CONTEXT(entered, context);
    if (entered != CUDA_SUCCESS)
        return entered;
    CG_DRIVER(cuCtxGetFlags, &flags);
    return CG_DRIVER(cuCtxSetFlags, (flags & ~CU_CTX_MAP_HOST) | CU_CTX_SYNC_MEMOPS);
}

/* SYNC_MEMOPS is all that can be set. A mapping can have it only along with its whole context. */
int cg_after_pointer_set(struct cg_call *call, int status)
{
    struct cg_fenced buffer;
    unsigned char is_wanted;

    if (status != CUDA_ERROR_NOT_SUPPORTED ||
        !cg_own_or_shared_find(cg_record_arg(call->record, CG_ROLE_ADDRESS), &buffer) ||
        !cg_peek(&is_wanted, cg_record_arg(call->record, CG_ROLE_VALUE), sizeof is_wanted))
        return status;
    return is_wanted ? (int)make_memops_synchronous(buffer.context) : CUDA_SUCCESS;
}
