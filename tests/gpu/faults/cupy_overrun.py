"""A CuPy raw kernel stores just past its array, or into a dead one: all inside CuPy's pool."""

import sys

import cupy
import numpy

SOURCE = 'extern "C" __global__ void raw_store(float *data, int index) { data[index] = 1; }'

first = cupy.zeros(1000, dtype=cupy.float32)  # FIRST
cupy.zeros(1 << 20)  # leaves a chunk in the pool for later arrays to share
data = cupy.zeros(1000, dtype=cupy.float32)  # MADE
address, index = {
    "write": (data.data.ptr, 1100),
    "element": (first.data.ptr, 1000),
    "freed": (data.data.ptr, 0),
}[sys.argv[1]]
if "--repaired" in sys.argv:
    index = 0
elif sys.argv[1] == "freed":
    del data
raw_store = cupy.RawKernel(SOURCE, "raw_store")
raw_store((1,), (1,), (numpy.uint64(address), numpy.int32(index)))  # GUILTY
cupy.cuda.runtime.deviceSynchronize()
