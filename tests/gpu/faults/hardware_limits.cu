// Kernels that pass a limit of the hardware, chosen by name. --repaired does what the verdict says.
#include <cassert>

#include "scaffold.cuh"

constexpr int TILE = 10000;
constexpr int DEPTH = 100;
constexpr size_t SCRATCH_BYTES = 24 << 20;

__global__ void fill_tile(int *out, int count)
{
    extern __shared__ int tile[];

    for (int i = threadIdx.x; i < count; i += blockDim.x)
        tile[i] = i; // DEVICE-shared
    __syncthreads();
    *out = tile[count - 1];
}

__global__ void store_wide(int *out)
{
    *reinterpret_cast<int4 *>(out) = make_int4(1, 2, 3, 4); // DEVICE-misaligned
}

__device__ __noinline__ int descend(int depth)
{
    volatile int frame[32];

    frame[depth % 32] = depth; // A fixed index would be kept in a register.
    return depth ? descend(depth - 1) + frame[depth % 32] : 0;
}

__global__ void recurse(int *out, int depth)
{
    *out = descend(depth);
}

__global__ void use_heap(int *out, size_t bytes)
{
    volatile int *scratch = static_cast<int *>(malloc(bytes));

    scratch[3] = 1;
    *out = scratch[3];
}

__global__ void touch(int *out, long long index, bool is_write)
{
    if (is_write)
        out[index] = 1;
    else
        *out = out[index];
}

__global__ void check_small(int value)
{
    assert(blockIdx.x != 2 || value < 10); // DEVICE-assert
}

int main(int, char **argv)
{
    bool is_repaired = has_argument(argv, "--repaired");
    long long index = is_repaired ? 1 : 3LL << 32;

    CHECK(cudaDeviceSetLimit(cudaLimitStackSize, is_repaired ? 32768 : 2048));
    CHECK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, is_repaired ? 64 << 20 : 16 << 20));

    int *out = device_zeros<int>(64);
    printf("%p\n", out + index);
    if (has_argument(argv, "shared"))
        fill_tile<<<1, 64, is_repaired ? TILE * sizeof(int) : 400>>>(out, TILE);
    else if (has_argument(argv, "misaligned"))
        store_wide<<<1, 1>>>(out + (is_repaired ? 4 : 1));
    else if (has_argument(argv, "stack"))
        recurse<<<1, 1>>>(out, DEPTH);
    else if (has_argument(argv, "heap"))
        use_heap<<<1, 1>>>(out, SCRATCH_BYTES);
    else if (has_argument(argv, "assert"))
        check_small<<<4, 256>>>(is_repaired ? 1 : 11);
    else
        touch<<<1, 1>>>(out, index, has_argument(argv, "write"));
    CHECK(cudaDeviceSynchronize());
}
