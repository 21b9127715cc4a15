/* Preloaded: makes PyTorch's CPU operations launch a fake kernel whenever they make a tensor. */
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "api/generated/driver.h"

#define TENSOR_ALIGNMENT 64

static CUcontext context;
static CUfunction kernel;

/* `name` is that of the fake kernel to launch from now on, or NULL for none. */
void launch_on_allocation(const char *name)
{
    CUmodule module;

    kernel = NULL;
    if (name && (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
                 cuModuleLoadData(&module, "image") || cuModuleGetFunction(&kernel, module, name)))
        abort();
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    int code = CUDA_ERROR_ILLEGAL_ADDRESS;
    unsigned delay = 0;

    if (kernel && alignment == TENSOR_ALIGNMENT) {
        cuCtxSetCurrent(context);
        cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&code, &delay}, NULL);
    }
    *memptr = memalign(alignment, size);
    return *memptr ? 0 : ENOMEM;
}
