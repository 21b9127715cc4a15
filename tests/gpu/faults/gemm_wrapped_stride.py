"""A strided-batched GEMM whose batch stride went through an int and came out negative."""

import ctypes
import sys
from ctypes import byref, c_float, c_int, c_longlong, c_void_p

import torch
from scaffold import REPAIRED

SIDE, BATCHES = 64, 2
AREA = SIDE * SIDE
STRIDE = AREA if REPAIRED else c_int(3_000_000_000).value

cublas = ctypes.CDLL(f"libcublas.so.{torch.version.cuda.split('.')[0]}")
handle = c_void_p()
operand = torch.ones(BATCHES, SIDE, SIDE, device="cuda")
product = torch.empty_like(operand)


def matrix(tensor, stride):
    return c_void_p(tensor.data_ptr()), SIDE, c_longlong(stride)


assert cublas.cublasCreate_v2(byref(handle)) == 0
shape = (0, 0, SIDE, SIDE, SIDE)
inputs = (byref(c_float(1)), *matrix(operand, STRIDE), *matrix(operand, AREA), byref(c_float(0)))
output = matrix(product, AREA)

print("before", flush=True)
status = cublas.cublasSgemmStridedBatched(handle, *shape, *inputs, *output, BATCHES)  # GUILTY
print("after", flush=True)
if status != 0 or not (product == SIDE).all():
    sys.exit(f"status {status}, or a wrong product")
