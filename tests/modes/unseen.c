/* A library that uses the driver itself, for loading with RTLD_DEEPBIND. */
#include <dlfcn.h>

#include "api/generated/driver.h"

int run(CUfunction kernel, CUstream stream, void **params);

int run(CUfunction kernel, CUstream stream, void **params)
{
    (void)kernel;
    (void)stream;
    (void)params;
#if defined(LINKED)
    return cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, params, NULL);
#elif defined(LOOKED_UP)
    __typeof__(cuLaunchKernel) *launch = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuLaunchKernel");

    return launch(kernel, 1, 1, 1, 1, 1, 1, 0, stream, params, NULL);
#elif defined(NEWER)
    CUresult cuLaunchFuture(CUfunction kernel, CUstream stream, void **params);

    return cuLaunchFuture(kernel, stream, params);
#elif defined(CAPTURING)
    return cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
#else
    return cuDeviceGetCount(&(int){0}) || !dlsym(RTLD_DEFAULT, "puts");
#endif
}
