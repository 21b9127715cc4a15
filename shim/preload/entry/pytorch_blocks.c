/* The function through which PyTorch's allocator tells its profiler of each block. */
#include "preload/call/lifecycle.h"
#include "preload/entry/wrapper.h"
#include "preload/frameworks/pytorch.h"
#include "preload/host/onward.h"

CG_WRAPPER void cg_torch_report_memory(void *block, int64_t size, size_t allocated, size_t reserved,
                                       struct cg_torch_device device)
{
    static struct cg_onward onward = {.name = CG_PYTORCH_REPORT};
    cg_torch_report_fn real = cg_onward(&onward, __builtin_return_address(0));

    if (cg_phase == CG_PHASE_ACTIVE)
        cg_pytorch_block((uintptr_t)block, size, device);
    if (real)
        real(block, size, allocated, reserved, device);
}
CG_EXPORT(cg_torch_report_memory, CG_PYTORCH_REPORT "@CUDAGUARD_DRIVER")
