// Compiled to a cubin for the fake driver, which faults at whichever instruction a test picks.
__device__ inline void stage(float *staged, int index)
{
    staged[index] = 1; // SHARED-WRITE
}

__device__ __noinline__ float descend(int depth)
{
    volatile float frame[16];
    frame[depth % 16] = depth;
    return depth ? descend(depth - 1) + frame[3] : 0;
}

__global__ void fake_exception_shared(float *out, int *indices)
{
    extern __shared__ float staged[];
    __shared__ int counts[12];

    stage(staged, indices[0]);
    atomicAdd(&counts[indices[1]], 1); // SHARED-ATOMIC
    __syncthreads();
    *out = staged[indices[2]] + counts[indices[3]];
}

__global__ void fake_exception_wide(float4 *out)
{
    out[threadIdx.x] = make_float4(1, 2, 3, 4); // WIDE-WRITE
}

__global__ void fake_exception_deep(float *out, int depth)
{
    *out = descend(depth);
}

__global__ void fake_exception_local(float *out, int *indices)
{
    volatile float own[64];

    own[indices[0]] = 1; // LOCAL-WRITE
    *out = own[indices[1]];
}

// Their code is the same.
extern "C" __global__ void fake_exception_twin_a(float *out)
{
    out[threadIdx.x] = 5;
}

extern "C" __global__ void fake_exception_twin_b(float *out)
{
    out[threadIdx.x] = 5;
}

extern "C" __global__ void fake_store_allocated(float **out, int bytes)
{
    *out = static_cast<float *>(malloc(bytes));
    **out = 1;
}

extern "C" __global__ void fake_store_plain(float *out)
{
    *out = 1;
}
