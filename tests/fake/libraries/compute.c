#include "compute.h"

#include <stdlib.h>

bool compute_context_works(void)
{
    return cudaFree(NULL) == cudaSuccess;
}

void compute_register(const char *name)
{
    __cudaRegisterFunction(__cudaRegisterFatBinary("image"), name, NULL, name, -1, NULL, NULL, NULL,
                           NULL, NULL);
}

bool compute_launch(const char *name, void *output, size_t bytes, cudaStream_t stream)
{
    int last = bytes < sizeof(float) ? 0 : (int)(bytes / sizeof(float) - 1);
    float value = 1;
    void *params[] = {&output, &last, &value};

    if (getenv("FAKE_CUDA_CLEARS"))
        cudaMemsetAsync(output, 0, 1, stream);
    return cudaLaunchKernel(name, (dim3){1, 1, 1}, (dim3){128, 1, 1}, params, 0, stream) ==
           cudaSuccess;
}
