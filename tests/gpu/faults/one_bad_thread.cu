// Thread 37 of block 2 alone goes wrong, in the way that the argument names.
#include <cassert>

#include "scaffold.cuh"

constexpr int THREADS = 128, BAD_THREAD = 2 * THREADS + 37;

__device__ __forceinline__ float fetch(const float *table, long long row)
{
    return __ldg(table + row); // AT-read
}

__device__ __noinline__ float fetch_apart(const float *table, long long row)
{
    return table[row]; // AT-call
}

__device__ __forceinline__ void check(long long row)
{
    assert(row < 100); // AT-assert
}

enum Way { READ, CALL, WRITE, ATOMIC, MISALIGNED, SHARED, ASSERT, SCRAMBLED };

template <Way way> __global__ void go_wrong(float *out, const float *table, const long long *rows)
{
    extern __shared__ float tile[];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    long long row = rows[i];

    if (way == READ)
        out[i] = fetch(table, row); // BY-read
    if (way == CALL)
        out[i] = fetch_apart(table, row); // BY-call
    if (way == WRITE)
        out[row] = 1; // AT-write
    if (way == ATOMIC)
        atomicAdd(out + row, 1); // AT-atomic
    if (way == MISALIGNED)
        out[i] = *(const float *)((const char *)table + (row ? 6 : 0)); // AT-misaligned
    if (way == SHARED) {
        tile[row ? 9000 : threadIdx.x] = 1; // AT-shared
        __syncthreads();
        out[i] = tile[0];
    }
    if (way == ASSERT)
        check(row); // BY-assert
    if (way == SCRAMBLED)
        out[i] = table[__brevll(row) >> 3]; // AT-scrambled
}

int main(int, char **argv)
{
    const char *names[] = {"read",       "call",   "write",  "atomic",
                           "misaligned", "shared", "assert", "scrambled"};
    decltype(&go_wrong<READ>) kernels[] = {go_wrong<READ>,   go_wrong<CALL>,       go_wrong<WRITE>,
                                           go_wrong<ATOMIC>, go_wrong<MISALIGNED>, go_wrong<SHARED>,
                                           go_wrong<ASSERT>, go_wrong<SCRAMBLED>};
    int blocks = has_argument(argv, "--full") ? 20000 : 4;
    float *out = device_zeros<float>(blocks * THREADS), *table = device_zeros<float>(1024);
    long long *rows = device_zeros<long long>(blocks * THREADS);
    long long bad = has_argument(argv, "scrambled") ? 0x5550000000 : 12345678902;

    printf("%p %p\n", out + bad, table + bad);
    CHECK(cudaMemcpy(rows + BAD_THREAD, &bad, sizeof bad, cudaMemcpyHostToDevice));
    for (int way = READ; way <= SCRAMBLED; way++)
        if (has_argument(argv, names[way]))
            kernels[way]<<<blocks, THREADS, THREADS * sizeof(float)>>>(out, table, rows);
    CHECK(cudaDeviceSynchronize());
}
