/* What the stand-in's built-in nodes do. */
#include <stddef.h>

#include "api/generated/driver.h"

struct launch {
    CUcontext context;
    CUfunction function;
    CUstream stream;
    void **params;
};

int launch(const struct launch *what)
{
    cuCtxSetCurrent(what->context);
    cuLaunchKernel(what->function, 1, 1, 1, 1, 1, 1, 0, what->stream, what->params, NULL);
    return 0;
}

int copy_too_much(CUcontext context)
{
    static const char bytes[65];
    CUdeviceptr buffer;

    cuCtxSetCurrent(context);
    cuMemAlloc_v2(&buffer, sizeof bytes - 1);
    cuMemcpyHtoD_v2(buffer, bytes, sizeof bytes);
    return 0;
}
