#include "trace/collective.h"

#include "base/text.h"

bool cg_is_collective(const char *kernel_name)
{
    /* Case matters, or asyncClear would be NCCL's. */
    static const char *const parts[] = {"nccl", "nvshmem", "cross_device_reduce",
                                        "deep_ep::", "N7deep_ep"};

    return CG_CONTAINS_ANY(kernel_name, parts);
}
