"""A Triton kernel whose mask is too wide. Its mistakes stay inside PyTorch's pool."""

import sys

import torch
import triton
import triton.language as tl
from scaffold import REPAIRED, launch_innocent_kernels, let_host_run_ahead

LENGTH = 1000
# How many elements are read, and how many written.
COUNTS = {"write": (LENGTH, 2048), "read": (2048, LENGTH), "element": (LENGTH, LENGTH + 1)}


@triton.jit(do_not_specialize=["reads", "writes"])
def copy_tile(source, target, total, reads, writes):
    lanes = tl.arange(0, 2048)
    values = tl.load(source + lanes, mask=lanes < reads, other=1)
    tl.store(target + lanes, values, mask=lanes < writes)
    tl.store(total, tl.sum(values))


source = torch.ones(LENGTH, device="cuda")  # SOURCE
target = torch.zeros(LENGTH, device="cuda")  # TARGET
neighbour = torch.zeros(4096, device="cuda")
total = torch.zeros(1, device="cuda")
for counts in ((LENGTH, LENGTH), (LENGTH, LENGTH) if REPAIRED else COUNTS[sys.argv[1]]):
    let_host_run_ahead()
    copy_tile[(1,)](source, target, total, *counts)  # GUILTY
    launch_innocent_kernels(50)
    torch.cuda.synchronize()
print("neighbour", "changed" if neighbour.any() else "intact")
