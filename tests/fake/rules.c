/* What tests lean on in the fake, beyond what tests/contract covers. Runs one named case. */
#include <dlfcn.h>
#include <err.h>
#include <string.h>

#include "api/generated/cublas.h"
#include "api/generated/driver.h"
#include "api/generated/runtime.h"
#include "fake/fake.h"

#define EXPECT(actual, expected) expect((long)(actual), (long)(expected), #actual, __LINE__)
#define OK(call) EXPECT(call, 0)
#define PARAMS(...) ((void *[]){__VA_ARGS__})

static CUcontext context;
static CUstream stream, other;
static CUdeviceptr buffer;
static int *flags;

static void expect(long actual, long expected, const char *text, int line)
{
    if (actual != expected)
        errx(1, "line %d: %s is %ld, expected %ld", line, text, actual, expected);
}

static CUfunction function(const char *name)
{
    CUmodule module;
    CUfunction found;
    OK(cuModuleLoadData(&module, "image"));
    OK(cuModuleGetFunction(&found, module, name));
    return found;
}

static CUresult launch(const char *name, CUstream on, void **params)
{
    return cuLaunchKernel(function(name), 1, 1, 1, 1, 1, 1, 0, on, params, NULL);
}

static void store(CUstream on, CUdeviceptr base, int index)
{
    OK(launch("_Z10fake_storePfif", on, PARAMS(&base, &index, &(float){2})));
}

static void case_asynchrony(void)
{
    float values[2] = {7, 7};
    fake_hold_gpu();
    OK(cuMemcpyHtoDAsync_v2(buffer, values, sizeof(values), stream));
    values[0] = 0;
    store(stream, buffer, 1);
    OK(cuStreamWriteValue32_v2(stream, (CUdeviceptr)flags, 5, 0));
    EXPECT(cuStreamWriteValue32_v2(stream, (CUdeviceptr)values, 5, 0), CUDA_ERROR_INVALID_VALUE);
    EXPECT(cuStreamQuery(stream), CUDA_ERROR_NOT_READY);
    EXPECT(flags[0], 0);
    fake_release_gpu();
    OK(cuMemcpyDtoH_v2(values, buffer, sizeof(values)));
    EXPECT(flags[0] == 5 && values[0] == 7 && values[1] == 2, 1);
}

static void set_from_host(void *flag)
{
    *(int *)flag = 3;
}

static void case_host_function_releases_wait(void)
{
    OK(cuStreamWaitValue32_v2(stream, (CUdeviceptr)flags, 3, CU_STREAM_WAIT_VALUE_EQ));
    EXPECT(cuStreamQuery(stream), CUDA_ERROR_NOT_READY);
    OK(cuLaunchHostFunc(other, (void *)set_from_host, flags));
    OK(cuStreamSynchronize(stream));
}

static void case_stickiness(void)
{
    CUfunction nop = function("fake_nop");
    CUcontext second;
    const char *name;

    fake_hold_gpu();
    store(stream, buffer, 64);
    OK(cuStreamWriteValue32_v2(stream, (CUdeviceptr)flags, 1, 0));
    fake_release_gpu();
    EXPECT(cuStreamSynchronize(stream), CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT(cuStreamQuery(other), CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT(cuFuncGetName(&name, nop), CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT(flags[0], 0);
    OK(cuCtxCreate_v4(&second, NULL, 0, 1));
    OK(launch("fake_nop", NULL, NULL));
    OK(cuCtxSynchronize());
}

static void case_reuse(void)
{
    CUdeviceptr address;
    CUstream reborn;
    EXPECT(cuMemAlloc_v2(&address, FAKE_DEVICE_BYTES), CUDA_ERROR_OUT_OF_MEMORY);
    OK(cuMemFree_v2(buffer));
    OK(cuMemAlloc_v2(&address, 8));
    EXPECT(address, buffer);
    OK(cuStreamDestroy_v2(stream));
    EXPECT(cuStreamQuery(stream), CUDA_ERROR_INVALID_HANDLE);
    OK(cuStreamCreate(&reborn, 0));
    EXPECT(reborn, stream);
}

static void *look_up(const char *name, int version, uint64_t options)
{
    void *found;
    OK(cuGetProcAddress_v2(name, &found, version, options, NULL));
    return found;
}

static void case_abi_choice(void)
{
    int proof = 0;
    EXPECT(look_up("cuCtxSynchronize", 2000, 0), cuCtxSynchronize);
    EXPECT(look_up("cuCtxSynchronize", 13000, 0), cuCtxSynchronize_v2);
    EXPECT(look_up("cuLaunchKernel", 7000, 0), cuLaunchKernel);
    EXPECT(look_up("cuLaunchKernel", 7000, 2), cuLaunchKernel_ptsz);
    EXPECT(look_up("cuGetProcAddress", 11030, 0), cuGetProcAddress);
    EXPECT(look_up("cuGetProcAddress", 12000, 0), cuGetProcAddress_v2);
    EXPECT(look_up("", 12000, 0), NULL);
    OK(((fake_future_synchronize_fn)look_up("cuCtxSynchronize", 13010, 0))(NULL, &proof));
    EXPECT(proof, FAKE_FUTURE_PROOF);
    EXPECT(dlsym(RTLD_DEFAULT, "cuCtxSynchronize_future"), NULL);
    EXPECT(look_up("cuMemAllocManaged", 12000, 0), NULL);
    EXPECT(cuMemAllocManaged(&buffer, 8, 1), CUDA_ERROR_NOT_SUPPORTED);
}

static void case_runtime(void)
{
    static const char host_function;
    dim3 one = {1, 1, 1};
    int version;

    void *older = dlopen("libcudart.so.12", RTLD_NOW);
    OK(((int (*)(int *))dlvsym(older, "cudaRuntimeGetVersion", "libcudart.so.12"))(&version));
    EXPECT(version, 12090);
    __cudaRegisterFunction(__cudaRegisterFatBinary("image"), &host_function, NULL, "fake_fault", -1,
                           NULL, NULL, NULL, NULL, NULL);
    EXPECT(cudaSetDevice(5), cudaErrorInvalidDevice);
    EXPECT(cudaGetLastError(), cudaErrorInvalidDevice);
    OK(cudaGetLastError());
    OK(cudaLaunchKernel_ptsz(&host_function, one, one, PARAMS(&(int){710}, &(int){100}), 0, NULL));
    EXPECT(fake_call_count("cuLaunchKernel_ptsz"), 1);
    EXPECT(cudaDeviceSynchronize(), cudaErrorAssert);
    EXPECT(cudaGetLastError(), cudaErrorAssert);
    EXPECT(cudaGetLastError(), cudaErrorAssert);
}

static cublasStatus_t multiply(cublasHandle_t blas, int n)
{
    float one = 1, *matrix = (float *)buffer;
    return cublasSgemm_v2(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, matrix, n, matrix, n, &one,
                          matrix, n);
}

static void case_cublas(void)
{
    cublasHandle_t blas;
    OK(cublasCreate_v2(&blas));
    OK(multiply(blas, 8));
    OK(cuCtxSynchronize());
    OK(multiply(blas, 9));
    EXPECT(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT(multiply(blas, 8), CUBLAS_STATUS_EXECUTION_FAILED);
    EXPECT(cublasCreate_v2(&blas), CUBLAS_STATUS_NOT_INITIALIZED);
}

int convolve(void *data, int width);

static void case_cudnn(void)
{
    OK(convolve((void *)buffer, 64));
    OK(cuCtxSynchronize());
    OK(convolve((void *)buffer, 65));
    EXPECT(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
}

#define CASE(name)                                                                                 \
    if (argc == 2 && strcmp(argv[1], #name) == 0)                                                  \
    return case_##name(), 0

int main(int argc, char **argv)
{
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxSetCurrent(context));
    OK(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    OK(cuStreamCreate(&other, CU_STREAM_NON_BLOCKING));
    OK(cuMemAlloc_v2(&buffer, 64 * sizeof(float)));
    OK(cuMemAllocHost_v2((void **)&flags, 4 * sizeof(*flags)));

    CASE(asynchrony);
    CASE(host_function_releases_wait);
    CASE(stickiness);
    CASE(reuse);
    CASE(abi_choice);
    CASE(runtime);
    CASE(cublas);
    CASE(cudnn);
    errx(2, "no such case");
}
