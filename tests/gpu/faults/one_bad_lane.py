"""Thread 37 of block 2 alone reads wildly, in a Triton or a CuPy kernel."""

import sys

SOURCE = """
__device__ __forceinline__ float pick(const float *table, long long row)
{
    return table[row]; // AT-cupy
}

extern "C" __global__ void gather(float *out, const float *table, const long long *rows)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = pick(table, rows[i]); // BY-cupy
}
"""
ROWS = [0] * 512
ROWS[2 * 128 + 37] = 12345678902

if sys.argv[1] == "cupy":
    import cupy

    arguments = cupy.empty(512, "f"), cupy.empty(512, "f"), cupy.array(ROWS)
    kernel = cupy.RawKernel(SOURCE, "gather", options=("-lineinfo",))
    kernel((4,), (128,), arguments)
    cupy.cuda.runtime.deviceSynchronize()
else:
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def pick(table, rows):
        return tl.load(table + rows)  # AT-triton

    @triton.jit
    def gather(out, table, rows):
        i = tl.program_id(0) * 128 + tl.arange(0, 128)
        tl.store(out + i, pick(table, tl.load(rows + i)))  # BY-triton

    out, table = torch.empty(2, 512, device="cuda")
    gather[(4,)](out, table, torch.tensor(ROWS, device="cuda"))
    torch.cuda.synchronize()
