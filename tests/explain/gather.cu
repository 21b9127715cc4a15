// One kernel, so that its cubin can stand for a loaded one at address 0.
__device__ __forceinline__ float fetch(const float *table, long long row)
{
    return __ldg(table + row); // FETCH
}

__device__ __forceinline__ float twice(const float *table, long long row)
{
    return 2 * fetch(table, row); // TWICE
}

extern "C" __global__ void gather(float *out, const float *table, const long long *rows)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = twice(table, rows[i]); // GATHER
}
