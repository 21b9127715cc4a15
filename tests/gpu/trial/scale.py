import torch
import triton
import triton.language as tl


@triton.jit
def scale_columns(x, factors, columns, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * columns + tl.arange(0, BLOCK)
    inside = tl.arange(0, BLOCK) < columns
    factor = tl.load(factors + tl.arange(0, BLOCK), mask=inside)
    tl.store(x + offsets, tl.load(x + offsets, mask=inside) * factor, mask=inside)


def apply(x, factors):
    scale_columns[(x.numel(),)](x, factors, x.shape[-1], triton.next_power_of_2(x.shape[-1]))


apply(torch.ones(512, 1000, device="cuda"), torch.rand(1000, device="cuda"))
torch.cuda.synchronize()
