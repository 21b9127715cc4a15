#include "preload/call/frame.h"

#include "preload/state/arguments.h"

CG_THREAD_STATE struct cg_thread cg_thread;

int cg_call_again(struct cg_call *call)
{
    uint64_t args[5] = {0};

    for (int i = 0; i < call->function->param_count; i++)
        args[i] = call->args[i];

    int status = ((int (*)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t))call->real)(
        args[0], args[1], args[2], args[3], args[4]);
    if (status == CUDA_SUCCESS)
        cg_arguments_capture_outputs(call->record);
    return status;
}
