// What the native programs share. Each is one translation unit.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <cuda.h>
#include <cuda_runtime.h>

// In elements: terabytes past any pool, where a small overrun would go unnoticed.
constexpr long long WILD_OFFSET = 1LL << 40;

#define CHECK(call) check_status((call), __LINE__)

inline void check_status(cudaError_t status, int line)
{
    if (status == cudaSuccess)
        return;
    printf("stopped at line %d: %s\n", line, cudaGetErrorName(status));
    exit(1);
}

// Through the runtime, so that the program links without the driver's library.
#define DRIVER(name, ...) CHECK(static_cast<cudaError_t>(entry<decltype(name)>(#name)(__VA_ARGS__)))

template <typename Function> Function *entry(const char *name)
{
    void *function;
    CHECK(cudaGetDriverEntryPointByVersion(name, &function, CUDA_VERSION, cudaEnableDefault));
    return reinterpret_cast<Function *>(function);
}

inline bool has_argument(char **argv, const char *wanted)
{
    while (*++argv)
        if (strcmp(*argv, wanted) == 0)
            return true;
    return false;
}

template <typename T> T *device_zeros(size_t count)
{
    T *buffer;
    CHECK(cudaMalloc(&buffer, count * sizeof(T)));
    CHECK(cudaMemset(buffer, 0, count * sizeof(T)));
    CHECK(cudaDeviceSynchronize());
    return buffer;
}

template <typename T> T read_back(const T *on_device)
{
    T value;
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(&value, on_device, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

inline cudaStream_t independent_stream()
{
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

__device__ inline unsigned long long now_ms()
{
    unsigned long long nanoseconds;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return nanoseconds / 1000000;
}

__device__ inline void spin(unsigned milliseconds)
{
    unsigned long long end = now_ms() + milliseconds;
    while (now_ms() < end) {
    }
}

// Returns whether the flag was set within the limit.
__device__ inline bool await_flag(const volatile int *flag, unsigned limit_ms)
{
    unsigned long long end = now_ms() + limit_ms;
    while (!*flag && now_ms() < end) {
    }
    return *flag;
}

// Lets the host run ahead of the GPU, as it does in training.
__global__ void delay(unsigned milliseconds)
{
    spin(milliseconds);
}

__global__ void innocent(int *counter)
{
    atomicAdd(counter, 1);
}
