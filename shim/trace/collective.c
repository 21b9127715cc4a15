#include "trace/collective.h"

#include <string.h>

#include "base/util.h"

bool cg_is_collective(const char *kernel_name)
{
    /* Case matters, or asyncClear would be NCCL's. */
    static const char *const parts[] = {"nccl", "nvshmem", "cross_device_reduce",
                                        "deep_ep::", "N7deep_ep"};

    for (size_t i = 0; kernel_name && i < CG_COUNT(parts); i++)
        if (strstr(kernel_name, parts[i]))
            return true;
    return false;
}
