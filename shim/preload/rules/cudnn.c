#include "preload/rules/cudnn.h"

#include "preload/rules/cudnn_classic.h"
#include "preload/rules/cudnn_graph.h"
#include "preload/rules/cudnn_workspace.h"

/* cuDNN builds some of its functions from others, and answers for what it passes to them. */
static bool is_internal(const struct cg_record *call)
{
    return call->enclosing && call->enclosing->function->api == CG_API_CUDNN;
}

void cg_cudnn_before(struct cg_record *call)
{
    if (is_internal(call))
        return;
    cg_cudnn_check_alive(call, 0);
    switch (call->function->check) {
    case CG_CHECK_DNN_FINALIZE:
        cg_cudnn_check_finalize(call);
        break;
    case CG_CHECK_DNN_EXECUTE:
        cg_cudnn_check_alive(call, cg_role_index(call->function, CG_ROLE_DNN_PLAN));
        cg_cudnn_check_alive(call, cg_role_index(call->function, CG_ROLE_DNN_PACK));
        cg_cudnn_check_execute(call);
        break;
    case CG_CHECK_DNN_CONVOLUTION:
    case CG_CHECK_DNN_POOLING:
    case CG_CHECK_DNN_ELEMENTWISE:
    case CG_CHECK_DNN_CONVERTING:
    case CG_CHECK_DNN_BUFFERS:
        cg_cudnn_check_classic(call);
        break;
    default:
        break;
    }
}

void cg_cudnn_after(struct cg_record *call)
{
    if (call->function->check == CG_CHECK_DNN_CONVOLUTION && !is_internal(call))
        cg_cudnn_check_workspace(call);
    if (call->status)
        return;
    if (call->function->check == CG_CHECK_DNN_GET_ATTRIBUTE)
        cg_cudnn_note_attribute(call);
    else if (call->function->check == CG_CHECK_DNN_GET_WORKSPACE)
        cg_cudnn_note_workspace(call);
    else if (call->function->check == CG_CHECK_DNN_SEARCH)
        cg_cudnn_note_search();
}
