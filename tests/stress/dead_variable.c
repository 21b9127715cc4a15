/* Gives a kernel the address of a variable that is out of scope when the fault is noticed. */
#include "api/generated/driver.h"
#include "fake/fake.h"

int main(void)
{
    CUcontext context;
    CUmodule module;
    CUfunction store;

    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuModuleLoadData(&module, "image") || cuModuleGetFunction(&store, module, "fake_store"))
        return 1;
    fake_hold_gpu();
    {
        float value = 1;
        float *address = &value;

        cuLaunchKernel(store, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&address, &(int){0}, &value},
                       NULL);
    }
    fake_release_gpu();
    return cuCtxSynchronize() != CUDA_ERROR_ILLEGAL_ADDRESS;
}
