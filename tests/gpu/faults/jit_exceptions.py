"""A misaligned store or a failed assertion, in a kernel that Triton or CuPy compiles."""

import sys

IS_REPAIRED = "--repaired" in sys.argv


def with_triton(byte_offset, count):
    import torch
    import triton
    import triton.language as tl

    globals()["tl"] = tl

    @triton.jit(debug=True)
    def store_at(out, byte_offset, count):
        tl.device_assert(count < 10, "count is small")
        target = (out.to(tl.int64) + byte_offset).to(tl.pointer_type(tl.float32))
        tl.store(target + tl.arange(0, 32), 1.0)  # DEVICE-triton

    store_at[(1,)](torch.zeros(64, device="cuda"), byte_offset, count)
    torch.cuda.synchronize()


def with_cupy():
    import cupy

    source = """extern "C" __global__ void store_at(float *out, int index) {
        *(float2 *)(out + index) = make_float2(1, 2); // DEVICE-cupy
    }"""
    kernel = cupy.RawKernel(source, "store_at", options=("-lineinfo",))
    kernel((1,), (1,), (cupy.zeros(64, "float32"), cupy.int32(2 if IS_REPAIRED else 1)))
    cupy.cuda.Device().synchronize()


if "cupy" in sys.argv:
    with_cupy()
elif "assert" in sys.argv:
    with_triton(4, 2 if IS_REPAIRED else 20)
else:
    with_triton(4 if IS_REPAIRED else 3, 2)
