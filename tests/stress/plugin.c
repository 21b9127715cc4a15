/* A library that launches a kernel, for the stress program to load and unload. */
#include "api/generated/driver.h"

CUresult launch(CUfunction kernel, CUstream stream)
{
    /* Not a tail call, so that the library is on the launch's stack. */
    volatile CUresult result = cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);

    return result;
}
